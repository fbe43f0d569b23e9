package api_test

import (
	"testing"
	"time"

	"github.com/overlane/overlane/api"
)

func TestDurationsAsPeopleTypeThem(t *testing.T) {
	for input, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "30m": 30 * time.Minute, " 48H\n": 48 * time.Hour, "7d": 168 * time.Hour,
		"1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour, "1h 30m": 90 * time.Minute, "1h10m": 70 * time.Minute, "0": 0,
	} {
		got, err := api.ParseDuration(input)
		if err != nil || time.Duration(got) != want {
			t.Errorf("%q is %v, %v; want %v", input, got, err, want)
		}
		if again, err := api.ParseDuration(got.String()); err != nil || again != got {
			t.Errorf("%q is written %s, which reads as %v, %v", input, got, again, err)
		}
	}
	for _, input := range []string{"", "30", "d", "-5m", "-1d", "1d-1h", "soon", "nand", "infd", "1e9d", "0x10p0d", "1 5m", "999999d", "1d1d"} {
		if got, err := api.ParseDuration(input); err == nil {
			t.Errorf("%q was read as %v", input, got)
		}
	}
}
