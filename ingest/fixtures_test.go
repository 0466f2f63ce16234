package ingest

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite the want section of each fixture")

// fixture is a file of testdata: a submit directory, and last the story that it must give.
type fixture struct {
	name  string
	files files
	want  string
}

func fixtures(t testing.TB) (all []fixture) {
	paths, err := filepath.Glob("testdata/*.txtar")
	must(t, err)
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		must(t, err)
		f := fixture{name: strings.TrimSuffix(filepath.Base(path), ".txtar"), files: files{}}
		for _, file := range archive.Files {
			f.files[file.Name] = string(file.Data)
		}
		f.want = f.files["want"]
		delete(f.files, "want")
		all = append(all, f)
	}
	return all
}

func fixtureFiles(t testing.TB, name string) files {
	for _, f := range fixtures(t) {
		if f.name == name {
			return f.files
		}
	}
	t.Fatalf("no fixture %s", name)
	return nil
}

func TestFixtures(t *testing.T) {
	for _, f := range fixtures(t) {
		t.Run(f.name, func(t *testing.T) {
			got := replay(t, f.files.write(t), inUTC).story()
			if !*update {
				expect(t, got, f.want)
				return
			}
			path := filepath.Join("testdata", f.name+".txtar")
			text, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, []byte(strings.TrimSuffix(string(text), f.want)+got), 0o644))
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, resave := range map[string]func(string) string{
		"CRLF":             func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"byte order mark":  func(text string) string { return "\ufeff" + text },
		"stray bytes":      func(text string) string { return strings.ReplaceAll(text, "\n", "\xff\n") },
		"NULs of a crash":  func(text string) string { return strings.Replace(text, "\n", "\n\x00\x00\x00", 3) },
		"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	} {
		for _, f := range fixtures(t) {
			t.Run(name+"/"+f.name, func(t *testing.T) {
				if name == "no final newline" && f.name == "removed" {
					return // its last line is not the exit line, so it may have been cut anywhere
				}
				for path, text := range f.files {
					f.files[path] = resave(text)
				}
				expect(t, replay(t, f.files.write(t), inUTC).story(), f.want)
			})
		}
	}
}

// TestLogAlone checks that verdicts need no file but dagman.out.
func TestLogAlone(t *testing.T) {
	for _, f := range fixtures(t) {
		log, exists := f.files["a.dag.dagman.out"]
		if !exists || f.name == "parse-error" || strings.HasPrefix(f.name, "rescue") {
			continue
		}
		t.Run(f.name, func(t *testing.T) {
			got, _, _ := strings.Cut(replay(t, files{"a.dag.dagman.out": log}.write(t), inUTC).story(), "\n")
			want, _, _ := strings.Cut(f.want, "\n")
			expect(t, got, want)
		})
	}
}
