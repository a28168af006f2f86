package fleet

type Hull struct{}

type Boat struct {
	*Hull
}

type Berth[T any] struct {
	held []T
}
