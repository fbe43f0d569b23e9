package scope

// A smallMap keeps its first entry inline. Nearly every node of an Index has
// one child or one key, and a Go map costs some hundred bytes.
type smallMap[K comparable, V any] struct {
	rest  map[K]V
	key   K
	value V
	used  bool
}

func (m *smallMap[K, V]) get(key K) (V, bool) {
	if m.used && m.key == key {
		return m.value, true
	}
	value, ok := m.rest[key]
	return value, ok
}

// add reports whether the key was new; an old one keeps its value.
func (m *smallMap[K, V]) add(key K, value V) bool {
	if _, ok := m.get(key); ok {
		return false
	}
	switch {
	case !m.used:
		m.key, m.value, m.used = key, value, true
	case m.rest == nil:
		m.rest = map[K]V{key: value}
	default:
		m.rest[key] = value
	}
	return true
}

// remove reports whether the key was there.
func (m *smallMap[K, V]) remove(key K) bool {
	if m.used && m.key == key {
		*m = smallMap[K, V]{rest: m.rest}
		return true
	}
	_, ok := m.rest[key]
	delete(m.rest, key)
	if len(m.rest) == 0 {
		m.rest = nil
	}
	return ok
}

func (m *smallMap[K, V]) len() int {
	switch {
	case m == nil:
		return 0
	case m.used:
		return len(m.rest) + 1
	}
	return len(m.rest)
}

// each calls visit until it returns false, and reports whether it never did.
func (m *smallMap[K, V]) each(visit func(K, V) bool) bool {
	if m == nil {
		return true
	}
	if m.used && !visit(m.key, m.value) {
		return false
	}
	if m.rest == nil {
		return true
	}
	for key, value := range m.rest {
		if !visit(key, value) {
			return false
		}
	}
	return true
}

// buckets holds a set of members for each label, and no empty set.
type buckets[L, M comparable] map[L]*smallMap[M, struct{}]

func (b *buckets[L, M]) add(label L, member M) {
	if *b == nil {
		*b = buckets[L, M]{}
	}
	members := (*b)[label]
	if members == nil {
		members = new(smallMap[M, struct{}])
		(*b)[label] = members
	}
	members.add(member, struct{}{})
}

func (b *buckets[L, M]) remove(label L, member M) {
	if members := (*b)[label]; members != nil && members.remove(member) && members.len() == 0 {
		delete(*b, label)
	}
	if len(*b) == 0 {
		*b = nil
	}
}
