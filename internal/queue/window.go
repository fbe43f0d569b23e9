package queue

import "math"

// window bounds how much of the line is built and verified at once. Where one unit in ten fails, a run of a hundred is
// all but sure to fail, tells little, and has to be built again after each culprit.
type window struct {
	// culprits counts those found, and sound the units that have landed since the last.
	culprits, sound int
	// gap is a running mean of the number of units from one culprit to the next.
	gap float64
}

func (w *window) landed(units int) { w.sound += units }

func (w *window) blamed() {
	if w.culprits++; w.culprits == 2 {
		w.gap = float64(w.sound + 1)
	} else {
		w.gap += (float64(w.sound+1) - w.gap) / 4
	}
	w.sound = 0
}

// size has no bound before the second culprit, since one says nothing of how often they come. It grows with each
// landing, so that it soon has none again once they stop.
func (w *window) size(jobs int) int {
	if w.culprits < 2 {
		return math.MaxInt
	}
	return max(3*jobs, int(1.5*max(w.gap, float64(w.sound))))
}
