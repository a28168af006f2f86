module example.test/fleet
