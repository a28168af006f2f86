package context

import clock "time"

type Context interface {
	Deadline() (clock.Time, bool)
	Done() <-chan struct{}
	Err() error
	Value(any) any
}
