package kickstart

import (
	"cmp"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
)

// visitor is given each scalar of a record with the keys that lead to it. The items of a list share its path.
type visitor func(path []string, value string)

// parseYAML tries the scanner, which is forty times faster, then the full parser. Kickstart prints its YAML by hand
// and not always validly, so the last resort is the scanner again, passing over the lines that it cannot read.
func parseYAML(text string) (Record, error) {
	var b builder
	if scanYAML(text, false, b.visit) {
		return b.finish(), nil
	}
	text = printable(text)
	if b = (builder{}); walkYAML(text, b.visit) != nil {
		b = builder{}
		scanYAML(text, true, b.visit)
	}
	return b.finish(), nil
}

func walkYAML(text string, visit visitor) error {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return err
	}
	return walk(&document, nil, visit)
}

func walk(node *yaml.Node, path []string, visit visitor) error {
	if len(path) > maxDepth {
		return errors.New("nested too deeply")
	}
	if node.Kind == yaml.ScalarNode && node.Value != "" && len(path) > 0 {
		visit(path, node.Value)
	}
	for i, child := range node.Content {
		childPath := path
		if node.Kind == yaml.MappingNode {
			if i%2 == 0 {
				continue
			}
			childPath = append(path, node.Content[i-1].Value)
		}
		if err := walk(child, childPath, visit); err != nil {
			return err
		}
	}
	return nil
}

// builder fills a Record from a record's scalars.
type builder struct {
	Record
	nodename string
	file     File
	isOutput bool
}

func (b *builder) finish() Record {
	b.closeFile()
	b.Host = cmp.Or(b.Host, b.nodename)
	return b.Record
}

func (b *builder) visit(path []string, value string) {
	switch key := path[len(path)-1]; {
	case len(path) == 1:
		b.visitTop(key, value)
	case path[0] == "mainjob":
		b.visitMain(path[1], key, value)
	case path[0] == "machine":
		b.visitMachine(key, value)
	case path[0] == "files" && len(path) == 3:
		b.visitFile(path[1], key, value)
	}
}

func (b *builder) visitTop(key, value string) {
	switch key {
	case "transformation":
		b.Transformation = value
	case "derivation":
		b.Task = value
	case "resource":
		b.Site = value
	case "hostname":
		b.Host = value
	case "hostaddr":
		b.Address = value
	case "user":
		b.User = value
	case "cwd":
		b.Dir = value
	}
}

func (b *builder) visitMain(section, key, value string) {
	switch {
	case section == "start":
		b.Start = instant(value)
	case section == "duration":
		b.Seconds = decimal(value)
	case section == "argument_vector":
		b.Arguments = append(b.Arguments, value)
	case section == "usage" && (key == "utime" || key == "stime"):
		b.CPUSeconds += decimal(value)
	case section == "usage" && key == "maxrss":
		b.MaxRSS = value
	case section == "status" && key == "raw":
		b.Status = status(value)
	case section == "status" && key == "failure_error":
		b.Failure = strings.TrimLeft(value, "0123456789 ")
	case section == "executable" && key == "file_name":
		b.Executable = value
	}
}

func (b *builder) visitMachine(key, value string) {
	switch key {
	case "uname_system":
		b.System = value
	case "uname_release":
		b.Release = value
	case "uname_machine":
		b.Arch = value
	case "uname_nodename":
		b.nodename = value
	case "cpu_count":
		b.CPU.Count = value
	case "cpu_speed":
		b.CPU.Speed = value
	case "cpu_vendor":
		b.CPU.Vendor = value
	case "cpu_model":
		b.CPU.Model = value
	case "ram_total":
		b.MemoryKB = int64(decimal(value))
	}
}

func (b *builder) visitFile(name, key, value string) {
	if name != b.file.Name {
		b.closeFile()
		b.file, b.isOutput = File{Name: name}, false
	}
	switch key {
	case "data":
		if name == "stdout" {
			b.Stdout = value
		} else if name == "stderr" {
			b.Stderr = value
		}
	case "output":
		b.isOutput = strings.EqualFold(value, "true")
	case "user":
		b.file.User = value
	case "size":
		b.file.Size = value
	case "ctime":
		b.file.Changed = value
	case "sha256":
		b.file.SHA256 = value
	case "checksum_timing":
		b.file.ChecksumSeconds = value
	}
}

func (b *builder) closeFile() {
	if b.isOutput {
		b.Files = append(b.Files, b.file)
	}
}
