package archive

import (
	"encoding/hex"
	"errors"
	"stampede/ingest/netlogger"
	"strings"
	"testing"
)

const sample = `job_inst.result xwf.id=w root.xwf.id=r level=Error job.id=a signal=9 log_pos=70:2 log_ts=1700000003
	job_inst.result xwf.id=w job.id=b`

func decoded(batches [][]byte) ([]string, error) {
	var text []string
	for _, batch := range batches {
		err := decodeBatch(batch, "w", func(e *netlogger.Event) error {
			text = append(text, string(e.AppendBP(nil)))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return text, nil
}

func encoded(batch []netlogger.Event) [][]byte {
	groups, _ := groupByWorkflow(batch)
	return encodeBatches(groups[0])
}

func TestFirstFormatStaysReadable(t *testing.T) {
	batch, err := hex.DecodeString("0128b52ffd04007102000f00187374616d706564652e6a6f625f696e73742e726573756c74000172" +
		"8080f28183898506809bee028c01020200066a6f622e6964016100067369676e616c013902010000ff91f401010301623c772342")
	must(t, err)
	got, err := decoded([][]byte{batch})
	must(t, err)
	equal(t, lines(parse(t, sample)), got)
}

func TestLargeEventsAreSplitIntoBatches(t *testing.T) {
	batch := parse(t, sample+"\n"+sample)
	batch[1].Attrs[0].Value = strings.Repeat("x", maxEventBytes-100)
	batches := encoded(batch)
	equal(t, 2, len(batches))
	got, err := decoded(batches)
	must(t, err)
	equal(t, lines(batch), got)
}

func TestDamageIsNoticed(t *testing.T) {
	batch := encoded(parse(t, sample))[0]
	for length := range len(batch) {
		if _, err := decoded([][]byte{batch[:length]}); !errors.Is(err, errDamaged) {
			t.Errorf("cut to %d bytes: got %v", length, err)
		}
	}
	batch[len(batch)/2] ^= 1
	if _, err := decoded([][]byte{batch}); !errors.Is(err, errDamaged) {
		t.Errorf("with a bit flipped: got %v", err)
	}
}

// FuzzDecodeEvents checks that whatever decodes comes back the same when it is encoded again.
func FuzzDecodeEvents(f *testing.F) {
	data, err := decompressor().DecodeAll(encoded(parse(f, sample))[0][1:], nil)
	must(f, err)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = decodeEvents(data, "w", func(e *netlogger.Event) error { // damage is expected
			got, err := decoded(encodeBatches([]*netlogger.Event{e}))
			must(t, err)
			equal(t, []string{string(e.AppendBP(nil))}, got)
			return nil
		})
	})
}
