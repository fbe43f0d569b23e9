package loop

import (
	"fmt"
	"slices"
	"strings"
)

// holding is a file, or one section of it.
type holding struct {
	name    string
	section int
}

func (h holding) String() string {
	if h.section == wholeFile {
		return h.name
	}
	return fmt.Sprint(h.name, "§", h.section)
}

type turn struct{ holdings []holding }

func (g *game) isFree(h holding) bool {
	for _, p := range g.atWork() {
		for _, held := range p.turn.holdings {
			apart := held.section != h.section && held.section != wholeFile && h.section != wholeFile
			if held.name == h.name && (!apart || g.remade[h.name]) {
				return false
			}
		}
	}
	return true
}

// choose picks one or two things that nobody holds. Lines are of a file that the player has too.
func (g *game) choose(p *player) (chosen []holding) {
	wanted := pick(g.world, 1, 1, 2)
	for _, i := range g.Perm(len(gameFiles)) {
		h := holding{gameFiles[i], wholeFile}
		now := g.files[h.name]
		if g.IntN(5) < 2 && allowed("lines") && now != "" && now.mark() == text(p.read(h.name)).mark() {
			h.section = g.IntN(sections)
		}
		if len(chosen) < wanted && g.isFree(h) {
			chosen = append(chosen, h)
		}
	}
	return chosen
}

// begin claims and syncs.
func (g *game) begin(p *player, holdings []holding) {
	args := []string{"claim", "acquire", "--no-queue"}
	for _, h := range holdings {
		if h.section == wholeFile {
			args = append(args, "--path", h.name)
			continue
		}
		// Lines can be compared only with versions of the file that the clone has.
		g.fetch(p.place)
		first, last := text(p.read(h.name)).bounds(h.section)
		args = append(args, "--lines", fmt.Sprintf("%s:%d-%d", h.name, first+1, last+1))
	}
	g.note("%s: claims %v, syncs", p.name, holdings)
	g.overlane(p.place, args...)
	p.turn = &turn{holdings}
	g.sync(p)
}

// sync holds what the player has claimed to the one checkout.
func (g *game) sync(p *player, flags ...string) {
	g.push(p, g.overlane(p.place, append([]string{"claim", "sync"}, flags...)...).Next)
	if p.turn == nil {
		return
	}
	for _, h := range p.turn.holdings {
		if got, want := text(p.read(h.name)).part(h.section), g.files[h.name].part(h.section); got != want {
			g.fault("after sync, %s has %s as %s, want %s", p.name, h, got.brief(), want.brief())
		}
	}
}

// edit makes one of the kinds of change, in the player's checkout and in the judge's, and says what it did.
func (g *game) edit(p *player, h holding, kinds ...string) string {
	kind, now, mark := pick(g.world, kinds...), g.files[h.name], fmt.Sprint("e", g.number())
	before, edited := g.before[h.name]
	section := h.section
	if section == wholeFile {
		section = g.IntN(sections)
	}
	var next text
	switch {
	case kind == "undo" && edited && h.section == wholeFile && before != now:
		next = before
	case now == "":
		kind, next = "create", newText(mark)
	case kind == "delete" && h.section == wholeFile:
	case kind == "undo" && before.mark() == now.mark() && before.part(section) != now.part(section):
		next = now.withBody(section, before.body(section))
	case kind == "replace":
		body := now.body(section)
		body[g.IntN(len(body))] = mark + "\n"
		kind, next = fmt.Sprintf("put %s over a line of §%d of", mark, section), now.withBody(section, body)
	default:
		kind = fmt.Sprintf("add %s to §%d of", mark, section)
		next = now.withBody(section, append(now.body(section), mark+"\n"))
	}
	g.remade[h.name] = g.remade[h.name] || next.mark() != now.mark()
	if g.set(h.name, next); h.section != wholeFile {
		// The player need not have what others did to the rest of the file.
		next = text(p.read(h.name)).withBody(section, next.body(section))
	}
	p.save(h.name, next)
	return kind + " " + h.name
}

func (g *game) rename(p *player, from, to string) string {
	g.files[to], g.files[from] = g.files[from], ""
	for _, name := range []string{from, to} {
		p.save(name, g.files[name])
		g.remade[name] = true
		delete(g.before, name)
	}
	return "rename " + from + " to " + to
}

func (g *game) newWork(p *player, files ...string) *work {
	w := &work{fmt.Sprintf("c%d of %s", g.number(), p.name), p, p.turn, files, unlanded}
	g.works = append(g.works, w)
	return w
}

func (g *game) commitEdits(p *player, did string, files ...string) {
	w := g.newWork(p, files...)
	g.note("%s:   %s (%s)", p.name, did, w.subject)
	g.git(p.place, "add", "-A")
	g.git(p.place, "commit", "-qm", w.subject)
}

// makeEdits changes all that the player holds, in one commit or in one for each.
func (g *game) makeEdits(p *player) {
	kinds := []string{"add", "add", "add", "replace", "undo", "undo", "delete"}
	held := p.turn.holdings
	if len(held) == 2 {
		a, b := held[0], held[1]
		if g.files[a.name] == "" {
			a, b = b, a
		}
		if a.section == wholeFile && g.files[a.name] != "" && g.files[b.name] == "" && allowed("rename") {
			g.commitEdits(p, g.rename(p, a.name, b.name), a.name, b.name)
			return
		}
		if g.IntN(2) == 0 {
			g.commitEdits(p, g.edit(p, a, kinds...)+", "+g.edit(p, b, kinds...), a.name, b.name)
			return
		}
	}
	for _, h := range held {
		g.commitEdits(p, g.edit(p, h, kinds...), h.name)
	}
}

func (g *game) finish(p *player) {
	g.note("%s:   done", p.name)
	p.turn = nil
	g.push(p, g.overlane(p.place, "claim", "release", "--done").Next)
}

// finishOrStay leaves some turns open while other moves are made. Two at a time leave a file free.
func (g *game) finishOrStay(p *player) {
	if g.IntN(4) > 0 || len(g.atWork()) > 2 || !allowed("open-turns") {
		g.finish(p)
	}
}

func (g *game) takeTurn(p *player) bool {
	g.begin(p, g.choose(p))
	g.makeEdits(p)
	g.finishOrStay(p)
	return true
}

func (g *game) turnOnNewBranch() bool { return g.takeTurn(g.newPlayer()) }

func (g *game) turnOnUsedBranch() bool { return g.anyOf(g.finished(), g.takeTurn) }

func (g *game) finishOpenTurn() bool {
	return g.anyOf(g.atWork(), func(p *player) bool {
		if g.IntN(2) == 0 {
			g.note("%s: syncs", p.name)
			g.sync(p)
			g.makeEdits(p)
		}
		g.finish(p)
		return true
	})
}

func (g *game) syncAny(flags ...string) bool {
	p := pick(g.world, g.players...)
	g.note("%s: %s", p.name, strings.Join(slices.Concat([]string{"syncs"}, flags), " "))
	g.sync(p, flags...)
	return true
}

func (g *game) syncOne() bool { return g.syncAny() }

func (g *game) syncByMerge() bool { return g.syncAny("--merge") }

func (g *game) syncAll() bool {
	if g.inClones {
		return g.anyOf(g.finished(), func(p *player) bool {
			g.note("%s: syncs --all", p.name)
			g.sync(p, "--all")
			return true
		})
	}
	g.note("main: syncs --all")
	g.overlane(g.main, "claim", "sync", "--all")
	return true
}
