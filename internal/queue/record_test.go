package queue_test

import (
	"testing"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/queue"
)

func TestClaimsThatWereGivenUpCountTheSameInAnyOrder(t *testing.T) {
	starts := []api.Commit{"a", "b", "c", "c"}
	want := queue.GivenUp{At: minute(3), Start: "c", MovedAt: minute(1)}
	for _, order := range [][]int{{0, 1, 2, 3}, {3, 2, 1, 0}, {1, 3, 0, 2}, {2, 0, 3, 1}} {
		var got queue.GivenUp
		for _, i := range order {
			got.Add(starts[i], minute(i))
		}
		if got != want {
			t.Errorf("in the order %v it is %+v, want %+v", order, got, want)
		}
	}
}
