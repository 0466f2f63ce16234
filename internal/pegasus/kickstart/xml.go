package kickstart

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"
)

type xmlRecord struct {
	Transformation string `xml:"transformation,attr"`
	Derivation     string `xml:"derivation,attr"`
	Host           string `xml:"hostname,attr"`
	Address        string `xml:"hostaddr,attr"`
	OldAddress     string `xml:"host,attr"`
	Resource       string `xml:"resource,attr"`
	User           string `xml:"user,attr"`
	Dir            string `xml:"cwd"`
	Main           struct {
		Start    string `xml:"start,attr"`
		Duration string `xml:"duration,attr"`
		Usage    struct {
			User   string `xml:"utime,attr"`
			System string `xml:"stime,attr"`
			MaxRSS string `xml:"maxrss,attr"`
		} `xml:"usage"`
		Status struct {
			Raw     string `xml:"raw,attr"`
			Failure string `xml:"failure"`
		} `xml:"status"`
		File struct {
			Name string `xml:"name,attr"`
		} `xml:"statcall>file"`
		Arguments []string `xml:"argument-vector>arg"`
	} `xml:"mainjob"`
	Uname struct {
		System   string `xml:"system,attr"`
		Release  string `xml:"release,attr"`
		Machine  string `xml:"machine,attr"`
		Nodename string `xml:"nodename,attr"`
	} `xml:"machine>uname"`
	RAM struct {
		Total string `xml:"total,attr"`
	} `xml:"machine>linux>ram"`
	CPU struct {
		Count  string `xml:"count,attr"`
		Speed  string `xml:"speed,attr"`
		Vendor string `xml:"vendor,attr"`
		Model  string `xml:",chardata"`
	} `xml:"machine>linux>cpu"`
	Files []struct {
		ID   string `xml:"id,attr"`
		LFN  string `xml:"lfn,attr"`
		Data string `xml:"data"`
		Info struct {
			Size    string `xml:"size,attr"`
			User    string `xml:"user,attr"`
			Changed string `xml:"ctime,attr"`
		} `xml:"statinfo"`
		Checksum struct {
			Value  string `xml:"value,attr"`
			Timing string `xml:"timing,attr"`
		} `xml:"checksum"`
	} `xml:"statcall"`
}

// implausibleKB is more memory than a host has. Kickstart gave bytes before it gave kilobytes, under the same name.
const implausibleKB = 1 << 31

func parseXML(text string) (Record, error) {
	decoder := xml.NewDecoder(strings.NewReader(printable(text[strings.Index(text, "<invocation"):])))
	decoder.Strict = false
	var x xmlRecord
	err := decoder.Decode(&x)
	if err != nil {
		err = fmt.Errorf("the Kickstart record is damaged or cut short: %w", err)
	}
	main := &x.Main
	r := Record{Transformation: x.Transformation, Task: x.Derivation, Host: cmp.Or(x.Host, x.Uname.Nodename),
		Address: cmp.Or(x.Address, x.OldAddress), Site: x.Resource, User: x.User, Dir: x.Dir,
		System: x.Uname.System, Release: x.Uname.Release, Arch: x.Uname.Machine, MemoryKB: int64(decimal(x.RAM.Total)),
		Start: instant(main.Start), Seconds: decimal(main.Duration), MaxRSS: main.Usage.MaxRSS,
		CPUSeconds: decimal(main.Usage.User) + decimal(main.Usage.System), Status: status(main.Status.Raw),
		Failure: strings.TrimSpace(main.Status.Failure), Executable: main.File.Name, Arguments: main.Arguments,
		CPU: CPU(x.CPU)}
	if r.MemoryKB >= implausibleKB {
		r.MemoryKB /= 1024
	}
	for _, f := range x.Files {
		switch {
		case f.ID == "stdout":
			r.Stdout = f.Data
		case f.ID == "stderr":
			r.Stderr = f.Data
		case f.ID == "final" && f.LFN != "":
			r.Files = append(r.Files, File{f.LFN, f.Info.User, f.Info.Size, f.Info.Changed, f.Checksum.Value,
				f.Checksum.Timing})
		}
	}
	return r, err
}

// printable drops the bytes that XML and YAML parsers refuse. A job can print any.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || r >= 0x7f && r <= 0x9f || r == 0x2028 || r == 0x2029 || r == 0xfeff ||
			r >= 0xfffd && r <= 0xffff {
			return -1
		}
		return r
	}, text)
}
