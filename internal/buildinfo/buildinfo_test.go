package buildinfo

import (
	"testing"
	"time"
)

func TestACopyOfAnOlderBuildIsNotNewer(t *testing.T) {
	running := Current()
	copied := Build{Version: "dev", Time: running.Time.Add(time.Hour), Schema: running.Schema - 1}
	if running.Schema < 1 || copied.NewerThan(running) || !running.NewerThan(copied) {
		t.Errorf("%+v is taken for newer than %+v", copied, running)
	}
}
