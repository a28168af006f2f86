package fleet

func sound() bool { return false }
