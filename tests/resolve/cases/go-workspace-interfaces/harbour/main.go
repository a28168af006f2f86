package main

import (
	. "example.test/charts"
	"example.test/fleet"
)

func launch(berth fleet.Berth[fleet.Boat], vessel Vessel) {
	boat := berth.First()
	boat.Float()
	boat.Sail()
	vessel.Float()
	Plot()
}
