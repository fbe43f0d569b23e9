package git

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
)

// Authored is who wrote a commit, and what they said of it, byte for byte.
type Authored struct {
	// Author is "NAME <EMAIL> SECONDS ZONE". In a new commit "" means the user.
	Author string
	// Encoding is that of both, or "" for UTF-8.
	Encoding string
	Message  string
}

// Person is the author's name and address.
func (a Authored) Person() string { return a.Author[:strings.LastIndexByte(a.Author, '>')+1] }

// NewCommit is a commit to be made.
type NewCommit struct {
	Tree    string
	Parents []api.Commit
	Authored
}

// Temporary makes a commit that is thrown away with the Merger.
func (m *Merger) Temporary(tree string, parents ...api.Commit) (api.Commit, error) {
	nobody := fmt.Sprintf("Overlane <overlane@localhost> %d +0000", time.Now().Unix())
	return m.write(NewCommit{tree, parents, Authored{Author: nobody, Message: "Temporary commit\n"}}, nobody)
}

// write stores a commit as a loose object. Starting git for each would cost more than the merges between them.
func (m *Merger) write(c NewCommit, committer string) (api.Commit, error) {
	headers := []string{"tree " + c.Tree}
	for _, parent := range c.Parents {
		headers = append(headers, "parent "+string(parent))
	}
	headers = append(headers, "author "+c.Author, "committer "+committer)
	if c.Encoding != "" {
		headers = append(headers, "encoding "+c.Encoding)
	}
	content := lines(headers) + "\n" + c.Message
	hash, packed := sha1.New(), &bytes.Buffer{}
	if m.repo.objectFormat == "sha256" {
		hash = sha256.New()
	}
	object := fmt.Appendf(nil, "commit %d\x00%s", len(content), content)
	packer, _ := zlib.NewWriterLevel(packed, zlib.NoCompression) // Only an unknown level fails.
	_, _ = io.MultiWriter(hash, packer).Write(object)
	packer.Close()
	id := hex.EncodeToString(hash.Sum(nil))
	err := writeFiles(m.objectsDir(), map[string]string{id[:2] + "/" + id[2:]: packed.String()})
	if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return api.Commit(id), err
}

// user is who makes the commits that are kept.
type user struct {
	author, committer string
	signs             bool
}

func (r *Repo) readUser(ctx context.Context) (u user, err error) {
	if u.committer, err = r.git.text(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		return u, err
	}
	if u.author, err = r.git.text(ctx, "var", "GIT_AUTHOR_IDENT"); err != nil {
		return u, err
	}
	sign, err := r.git.lookup(ctx, "config", "--type=bool", "--get", "commit.gpgSign")
	u.signs = sign == "true"
	return u, err
}

// Commit makes a commit with the user's identity and signature. It reaches the real repository only through Keep.
func (m *Merger) Commit(ctx context.Context, c NewCommit) (api.Commit, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.user == nil {
		u, err := m.repo.readUser(ctx)
		if err != nil {
			return "", err
		}
		m.user = &u
	}
	if c.Author = cmp.Or(c.Author, m.user.author); !m.user.signs {
		return m.write(c, m.user.committer)
	}
	args := []string{"-c", "i18n.commitEncoding=" + cmp.Or(c.Encoding, "UTF-8"), "commit-tree", "--gpg-sign", c.Tree}
	for _, parent := range c.Parents {
		args = append(args, "-p", string(parent))
	}
	name, rest, _ := strings.Cut(c.Author, "<")
	email, date, _ := strings.Cut(rest, "> ")
	id, err := m.repo.git.with("GIT_OBJECT_DIRECTORY="+m.objectsDir(),
		"GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_AUTHOR_DATE=@"+date).feed(ctx, c.Message, args...)
	return api.Commit(strings.TrimSpace(id)), err
}

// Keep copies into the real repository what the temporary one has made for some commits. known bounds the search.
func (m *Merger) Keep(ctx context.Context, commits []api.Commit, known api.Commit) error {
	pack, err := m.git.feed(ctx, lines(commits)+"^"+string(known)+"\n", "pack-objects", "--revs", "--local",
		"--missing=allow-any", "--window=0", "--quiet", "--stdout")
	if err == nil {
		_, err = m.repo.git.feed(ctx, pack, "unpack-objects", "-q")
	}
	return err
}

// Flatten writes a commit that has the files of one and another as its only parent. No ref names it.
func (r *Repo) Flatten(ctx context.Context, files, parent api.Commit, message string) (api.Commit, error) {
	id, err := r.git.with(asOverlane...).feed(ctx, message,
		"commit-tree", "-p", string(parent), string(files)+"^{tree}")
	return api.Commit(strings.TrimSpace(id)), err
}
