package modules

// memo remembers failures too, so that a host that is down is not tried for each call.
type memo[K comparable, V any] map[K]outcome[V]

type outcome[V any] struct {
	value V
	err   error
}

func (m *memo[K, V]) get(key K, find func() (V, error)) (V, error) {
	found, ok := (*m)[key]
	if !ok {
		found.value, found.err = find()
		if *m == nil {
			*m = memo[K, V]{}
		}
		(*m)[key] = found
	}
	return found.value, found.err
}
