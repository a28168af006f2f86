package fleet

func sound() bool { return true }
