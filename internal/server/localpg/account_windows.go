package localpg

import (
	"errors"
	"os"
	"syscall"
)

var errWindows = errors.New("it does not run on Windows; use WSL, " +
	"or run `overlane serve --database-url URL` on a PostgreSQL of your own and set OVERLANE_SERVER")

func serverAccount() (account, error)                   { return account{}, errWindows }
func (account) own(*os.Root) (account, error)           { return account{}, errWindows }
func (account) processAttributes() *syscall.SysProcAttr { return nil }
func tryLock(*os.File) (bool, error)                    { return false, errWindows }
