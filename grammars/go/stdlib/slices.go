package slices

import seq "iter"

func Clip[S any](S) S
func Clone[S any](S) S
func Compact[S any](S) S
func CompactFunc[S any](S, ...any) S
func Delete[S any](S, ...any) S
func DeleteFunc[S any](S, ...any) S
func Grow[S any](S, ...any) S
func Insert[S any](S, ...any) S
func Repeat[S any](S, ...any) S
func Replace[S any](S, ...any) S
func AppendSeq[S any](S, ...any) S
func Concat[S any](...S) S
func Max[S ~[]E, E any](S, ...any) E
func Min[S ~[]E, E any](S, ...any) E
func MaxFunc[S ~[]E, E any](S, ...any) E
func MinFunc[S ~[]E, E any](S, ...any) E
func All[S ~[]E, E any](S) seq.Seq2[int, E]
func Backward[S ~[]E, E any](S) seq.Seq2[int, E]
func Values[S ~[]E, E any](S) seq.Seq[E]
func Chunk[S any](S, int) seq.Seq[S]
func Collect[E any](seq.Seq[E], ...any) []E
func Sorted[E any](seq.Seq[E], ...any) []E
func SortedFunc[E any](seq.Seq[E], ...any) []E
func SortedStableFunc[E any](seq.Seq[E], ...any) []E
