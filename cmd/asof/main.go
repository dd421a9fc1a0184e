// Command asof keeps the history of changing tables.
package main

import (
	"os"

	"asof/internal/cli"
)

func main() { os.Exit(cli.Main()) }
