package maps

import seq "iter"

func All[M ~map[K]V, K, V any](M) seq.Seq2[K, V]
func Clone[M any](M) M
func Collect[K, V any](seq.Seq2[K, V]) map[K]V
func Keys[M ~map[K]V, K, V any](M) seq.Seq[K]
func Values[M ~map[K]V, K, V any](M) seq.Seq[V]
