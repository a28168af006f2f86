package atomic

type Pointer[T any] struct{}

func (Pointer[T]) Load() *T
func (Pointer[T]) Store(*T)
func (Pointer[T]) Swap(*T) *T
func (Pointer[T]) CompareAndSwap(*T, *T) bool
