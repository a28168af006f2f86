Kitchen.time();
