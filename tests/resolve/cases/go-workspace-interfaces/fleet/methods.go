package fleet

func (h *Hull) Float() bool {
	return sound()
}

func (b Boat) Sail() {}

func (b *Berth[V]) First() V {
	return b.held[0]
}
