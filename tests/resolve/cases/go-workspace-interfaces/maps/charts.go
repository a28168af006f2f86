package charts

func Plot() {}
