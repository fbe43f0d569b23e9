package web

import "strconv"

// pager places a page in its list.
type pager struct {
	// First and Last count from 1.
	First, Last, Total int
	Previous, Next     string
}

// newPager links a page to its neighbours. A number out of range gives the nearest page.
func newPager(page, size, total int, link func(query ...string) string) pager {
	pages := (total + size - 1) / size
	page = max(1, min(page, pages))
	p := pager{First: (page-1)*size + 1, Last: min(page*size, total), Total: total}
	if page > 1 {
		p.Previous = link("page", strconv.Itoa(page-1))
	}
	if page < pages {
		p.Next = link("page", strconv.Itoa(page+1))
	}
	return p
}

func onPage[T any](all []T, p pager) []T { return all[p.First-1 : p.Last] }
