package program

func (s strand) total(t Total) uint32 {
	in, first := s.locate(t.Place)
	require(first+t.Count <= t.Place.Var.Type.offset(t.Place.Field+1), "v%d is used out of bounds", t.Place.Var.ID)
	value := func(k int) int64 { return int64(t.Place.Elem().widen(s.load(in, first+k))) }
	result := value(0)
	for k := 1; k < t.Count; k++ {
		result = Wide.combine(t.Op, result, value(k))
	}
	return uint32(result)
}

func (s strand) elementwise(e *Elementwise) {
	values, seen := map[int]int64{}, map[int]bool{}
	for k := range e.Count {
		one := s.define(e.Index, int64(k))
		_, i := one.locate(e.Place)
		require(!seen[i], "an element of v%d is assigned twice", e.Place.Var.ID)
		seen[i] = true
		if value := one.evaluate(e.Value); e.Mask == nil || one.evaluate(e.Mask) != 0 {
			values[i] = e.Place.Elem().narrow(value)
		}
	}
	for i, value := range values {
		s.store(s.find(e.Place.Var), i, value)
	}
}
