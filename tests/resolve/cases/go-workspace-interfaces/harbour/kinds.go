package main

type Floater interface {
	Float() bool
}

type Sailer interface {
	Sail()
}

type Vessel interface {
	Floater
	Sailer
}
