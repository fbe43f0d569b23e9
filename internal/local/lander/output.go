package lander

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/client"
)

const (
	keptAtEachEnd = api.MaxRunOutputBytes / 2
	// largestPiece leaves room in a request for base64.
	largestPiece = 1 << 20
	sendEvery    = 250 * time.Millisecond
	// sendLoudEvery is for a run that has printed more than is kept, where most of what is sent is dropped again.
	sendLoudEvery = 10 * time.Second
)

// runLog sends a run's output to the server. Writing never waits, and it holds no more than the server keeps.
type runLog struct {
	client client.Client
	id     api.RunID
	lander api.LanderID

	mu sync.Mutex
	// head is the start of the output and tail its end, without what lies between them.
	head, tail []byte
	total      int64
	// sent belongs to whoever sends.
	sent int64
}

func (l *runLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	room := min(len(p), keptAtEachEnd-len(l.head))
	l.head, l.tail, l.total = append(l.head, p[:room]...), append(l.tail, p[room:]...), l.total+int64(len(p))
	if len(l.tail) > 2*keptAtEachEnd {
		l.tail = append(l.tail[:0], l.tail[len(l.tail)-keptAtEachEnd:]...)
	}
	return len(p), nil
}

// unsent copies what the server lacks, as pieces.
func (l *runLog) unsent() (pieces []api.RunUpdate) {
	l.mu.Lock()
	defer l.mu.Unlock()
	tail := l.tail[max(0, len(l.tail)-keptAtEachEnd):]
	for _, part := range []api.RunUpdate{{Output: l.head}, {Offset: l.total - int64(len(tail)), Output: tail}} {
		for at := max(0, l.sent-part.Offset); at < int64(len(part.Output)); at += largestPiece {
			data := part.Output[at:min(at+largestPiece, int64(len(part.Output)))]
			piece := api.RunUpdate{Lander: l.lander, Offset: part.Offset + at, Output: slices.Clone(data)}
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

func (l *runLog) send(ctx context.Context) error {
	for _, piece := range l.unsent() {
		if _, err := l.client.UpdateRun(ctx, l.id, piece); err != nil {
			return err
		}
		l.sent = piece.Offset + int64(len(piece.Output))
	}
	return nil
}

// stream sends the output as it comes. The function that it returns sends the rest and the outcome. That keeps trying
// while its context lasts, since a run that the server never sees end would show as running.
func (l *runLog) stream(ctx context.Context) func(context.Context, api.RunOutcome, string) (api.VerifyRun, error) {
	over := make(chan struct{})
	var sending sync.WaitGroup
	sending.Go(func() {
		for pause := sendEvery; ; {
			select {
			case <-over:
				return
			case <-time.After(pause):
			}
			if _ = l.send(ctx); l.sent > api.MaxRunOutputBytes { // What was not sent is sent next time.
				pause = sendLoudEvery
			}
		}
	})
	return func(patience context.Context, outcome api.RunOutcome, detail string) (run api.VerifyRun, err error) {
		close(over)
		for sending.Wait(); ; time.Sleep(sendEvery) {
			once, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendLoudEvery)
			if err = l.send(once); err == nil {
				end := api.RunUpdate{Lander: l.lander, Outcome: outcome, Detail: detail}
				run, err = l.client.UpdateRun(once, l.id, end)
			}
			if cancel(); err == nil || hopeless(err) || patience.Err() != nil {
				return run, err
			}
		}
	}
}
