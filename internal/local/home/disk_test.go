package home

import (
	"strings"
	"testing"
)

func TestRoomIsMeasuredWhereTheDirectoryWillBe(t *testing.T) {
	dir := Dir(t.TempDir()).Local()
	if err := dir.needRoom(1); err != nil {
		t.Error(err)
	}
	if err := dir.needRoom(1 << 60); err == nil || !strings.Contains(err.Error(), string(dir.Dir)+" is full") {
		t.Errorf("got %v", err)
	}
}
