package service

import (
	"context"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/server/auth"
	"github.com/overlane/overlane/internal/server/pgtest"
	"github.com/overlane/overlane/internal/server/store"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestALaneThatRetiresAsARequestJoinsLosesNoneAndHasNoTwin(t *testing.T) {
	db, err := store.Open(t.Context(), pgtest.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	s := New(db, Options{})
	defer s.Close()
	// Each lane tries to retire the moment that it has answered, which is when the next request comes.
	s.idleLife = 0
	if _, err := db.CreateProject(t.Context(), "shop", api.Connection{Provider: api.ProviderOverlane},
		api.Actor{}); err != nil {
		t.Fatal(err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	served := map[*lane]bool{} // guarded by s.mu
	note := func(tx *transaction) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if served[tx.lane] = true; s.lanes["shop"] != tx.lane {
			t.Error("a request ran in a lane that had retired")
		}
		return nil
	}
	enough := func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return len(served) >= 200
	}
	var clients sync.WaitGroup
	for seed := range uint64(2) {
		clients.Go(func() {
			for random := rand.New(rand.NewPCG(seed,
				1)); !enough(); time.Sleep(time.Duration(random.IntN(2)) * time.Millisecond) {
				if err := s.submit(ctx, Access{auth.Forge("github"), "shop"}, needs{}, note); err != nil {
					t.Errorf("a request was not answered: %v", err)
					return
				}
			}
		})
	}
	clients.Wait()
}
