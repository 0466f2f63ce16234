// Command stampede diagnoses workflows from their submit directories, and acts on them when asked to.
package main

import (
	"os"
	"stampede/internal/cli"
)

type commands struct {
	cli.Common
}

const description = `Says whether a DAGMan or Pegasus workflow will finish, what is to blame, and what to do.`

func main() { os.Exit(run()) }

func run() int { return cli.Run("stampede", description, &commands{}) }
