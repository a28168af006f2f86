package maps

func Clone[M any](M) M
func Keys[M ~map[K]V, K, V any](M) []K
func Values[M ~map[K]V, K, V any](M) []V
