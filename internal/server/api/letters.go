package api

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"stampede/internal/cli"
	"stampede/internal/server/store"
	"stampede/internal/text/words"
	"stampede/rootcause"
	"strings"
)

// letter is plain text for the administrator of one site.
type letter struct{ Site, Text string }

const greeting = "Our HTCondor jobs do worse on these hosts than on others. Could you take a look?"

// letters returns one for each site that has a host in doubt.
func letters(hosts []store.Host) (all []letter) {
	for _, host := range hosts {
		if host.Verdict == rootcause.OK {
			continue
		}
		site := siteOf(host)
		i := slices.IndexFunc(all, func(l letter) bool { return l.Site == site })
		if i < 0 {
			i, all = len(all), append(all, letter{site, greeting})
		}
		all[i].Text += "\n\n" + hostParagraph(host)
	}
	return all
}

// siteOf joins the site and the domain, since one site of Pegasus's may be a pool that spans many institutions.
func siteOf(host store.Host) string {
	_, domain, _ := strings.Cut(host.Name, ".")
	if domain == "" || net.ParseIP(host.Name) != nil {
		return host.Site
	}
	if host.Site == "" {
		return domain
	}
	return domain + " (" + host.Site + ")"
}

// hostLetter is empty if there is nothing to tell.
func hostLetter(host *store.HostDetail) string {
	if host.Verdict == rootcause.OK && host.Accusers == 0 {
		return ""
	}
	text := greeting + "\n\n" + hostParagraph(host.Host)
	for _, run := range host.Runs {
		if run.Verdict != rootcause.OK && !strings.Contains(host.Evidence, run.Evidence) {
			text += fmt.Sprintf("\n- Also: in %s, up to %s, %s", cli.Plain(run.WorkflowName),
				words.ReadableMoment(*cmp.Or(run.LastFailure, &run.LastSeen)), cli.Plain(run.Evidence))
		}
	}
	return text
}

// hostParagraph gives no count but the evidence's. A host's totals take in jobs that would have failed anywhere.
func hostParagraph(host store.Host) string {
	paragraph := host.Name
	if host.Site != "" {
		paragraph += " (site " + host.Site + ")"
	}
	if paragraph = cli.Plain(paragraph); host.Evidence != "" {
		paragraph += "\n- Evidence: " + cli.Plain(host.Evidence)
	}
	if host.LastFailure != nil && host.Verdict != rootcause.Slow {
		paragraph += "\n- Our last failure there, of any cause, was at " + words.ReadableMoment(*host.LastFailure) + "."
	}
	return paragraph
}
