package cmp

func Or[T any](...T) T
