package scope

import (
	"cmp"
	"fmt"
	"slices"
	"unicode"
)

// A char is one position in a name: a rune, anyRune, or a class of several.
type char struct {
	class *class
	r     rune
}

const (
	anyRune rune = -1
	inClass rune = -2
)

// A span is the runes from lo to hi, both included.
type span struct{ lo, hi rune }

// A class is a sorted list of disjoint spans.
type class []span

// nameRunes is what a name may hold: no control, separator or surrogate.
var nameRunes = class{{' ', '/' - 1}, {'/' + 1, '~'}, {0xa0, 0xd7ff}, {0xe000, unicode.MaxRune}}

// readable lists, best first, the runes that examples are made of.
var readable = class{{'x', 'z'}, {'a', 'z'}, {'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'!', '~'}, {0xc0, 0xd7ff}}

// parseClass reads what stands between the brackets of a valid class.
func parseClass(text string) (char, error) {
	body := []rune(text)
	negated := body[0] == '!' || body[0] == '^'
	if negated {
		body = body[1:]
	}
	next := func() rune {
		if body[0] == '\\' {
			body = body[1:]
		}
		r := body[0]
		body = body[1:]
		return r
	}
	var listed []span
	if body[0] == ']' { // which starts no range
		listed, body = append(listed, span{']', ']'}), body[1:]
	}
	for len(body) > 0 {
		lo := next()
		hi := lo
		if len(body) > 1 && body[0] == '-' {
			body = body[1:]
			hi = next()
		}
		if hi < lo {
			return char{}, fmt.Errorf("the range %q runs backwards", string([]rune{lo, '-', hi}))
		}
		listed = append(listed, span{lo, hi})
	}
	members := complement(listed)
	if !negated {
		members = complement(members)
	}
	c, ok := members.intersect(nameRunes).char()
	if !ok {
		return char{}, fmt.Errorf("the class %q matches no character of a name", "["+text+"]")
	}
	return c, nil
}

// complement returns the runes that are in none of the spans, which it sorts.
func complement(spans []span) class {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	var rest class
	from := rune(0)
	for _, s := range spans {
		if s.lo > from {
			rest = append(rest, span{from, s.lo - 1})
		}
		from = max(from, s.hi+1)
	}
	if from <= unicode.MaxRune {
		rest = append(rest, span{from, unicode.MaxRune})
	}
	return rest
}

// common yields the spans that two classes share.
func (c class) common(o class, yield func(span) bool) {
	for len(c) > 0 && len(o) > 0 {
		if s := (span{max(c[0].lo, o[0].lo), min(c[0].hi, o[0].hi)}); s.lo <= s.hi && !yield(s) {
			return
		}
		if c[0].hi < o[0].hi {
			c = c[1:]
		} else {
			o = o[1:]
		}
	}
}

func (c class) intersect(o class) class {
	var both class
	c.common(o, func(s span) bool {
		both = append(both, s)
		return true
	})
	return both
}

func (c class) has(r rune) bool {
	for _, s := range c {
		if r <= s.hi {
			return r >= s.lo
		}
	}
	return false
}

// char returns the position that takes the class's runes, if it has any.
func (c class) char() (char, bool) {
	switch {
	case len(c) == 0:
		return char{}, false
	case len(c) == 1 && c[0].lo == c[0].hi:
		return char{r: c[0].lo}, true
	}
	return char{class: &c, r: inClass}, true
}

func (c char) runes() class {
	switch c.r {
	case anyRune:
		return nameRunes
	case inClass:
		return *c.class
	}
	return class{{c.r, c.r}}
}

// meets reports whether some rune fits both positions.
func (c char) meets(o char) (met bool) {
	switch {
	case c.r == anyRune || o.r == anyRune:
		return true
	case c.r >= 0 && o.r >= 0:
		return c.r == o.r
	case c.r >= 0:
		return o.class.has(c.r)
	case o.r >= 0:
		return c.class.has(o.r)
	}
	c.class.common(*o.class, func(span) bool {
		met = true
		return false
	})
	return met
}

// example returns the most readable rune that fits two positions that meet.
func (c char) example(o char) rune {
	if r := max(c.r, o.r); r >= 0 {
		return r
	}
	both := c.runes().intersect(o.runes())
	for i := range readable {
		if nice := both.intersect(readable[i : i+1]); len(nice) > 0 {
			return nice[0].lo
		}
	}
	return both[0].lo
}
