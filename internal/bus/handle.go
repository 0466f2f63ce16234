package bus

import (
	"context"
	"errors"
	"fmt"
	"stampede/archive"
	"stampede/ingest/netlogger"
	"stampede/internal/secret"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"
)

// analysisPrefix starts the names of the events that servers publish for others. They are not part of any log.
const analysisPrefix = "stampede.analysis."

// Headers of a dead letter.
const (
	headerReason     = "stampede-reason"
	headerRoutingKey = "stampede-routing-key"
)

type deadLetter struct {
	message *amqp.Delivery
	reason  string
}

// handle makes every message safe to acknowledge.
func (c *consumer) handle(ctx context.Context, messages []amqp.Delivery) error {
	batch := make([]netlogger.Event, 0, len(messages))
	var dead []deadLetter
	chain := chain{archive: c.archive, reached: map[string]netlogger.Position{}, asked: map[string]bool{}}
	for i := range messages {
		message := &messages[i]
		if strings.HasPrefix(message.RoutingKey, analysisPrefix) {
			continue
		}
		e, err := decode(message.Body)
		if err == nil {
			err = archive.Check(&e)
		}
		if err != nil {
			dead = append(dead, deadLetter{message, secret.Mask(err.Error())})
		} else if follows, err := chain.extend(ctx, &e, predecessor(message.Headers)); err != nil {
			return err
		} else if follows {
			batch = append(batch, e)
		}
	}
	if chain.broken > 0 {
		c.Log.Warn("passing over events that follow a lost one; their publisher sends them again", "events", chain.broken)
	}
	if err := c.archive.Store(ctx, batch); err != nil {
		return err
	}
	return c.bury(ctx, dead)
}

// chain keeps out an event whose predecessor has not arrived. To store it would move the workflow's position past the
// missing one, which would then be taken for a duplicate. The publisher saw no confirm for that one, so it sends both
// again.
type chain struct {
	archive Archive
	reached map[string]netlogger.Position // by workflow: at least this much is in the archive or in the batch
	asked   map[string]bool
	broken  int
}

func (c *chain) extend(ctx context.Context, e *netlogger.Event, after netlogger.Position) (bool, error) {
	reached := c.reached[e.Workflow]
	if after.Compare(reached) > 0 && !c.asked[e.Workflow] {
		stored, err := c.archive.Position(ctx, e.Workflow)
		if err != nil {
			return false, err
		}
		c.asked[e.Workflow], reached = true, later(reached, stored)
	}
	follows := after.Compare(reached) <= 0 || reached.IsZero() // the archive itself knows a record without a start
	if follows {
		reached = later(reached, e.Position)
	} else {
		c.broken++
	}
	c.reached[e.Workflow] = reached
	return follows, nil
}

func later(p, q netlogger.Position) netlogger.Position {
	if p.Compare(q) > 0 {
		return p
	}
	return q
}

func (c *consumer) declareDeadLetters(channel *amqp.Channel) error {
	_, err := channel.QueueDeclare(deadLetterQueue(c.address.exchange), true, false, false, false, nil)
	return err
}

// bury copies messages to the dead-letter queue, since the broker's own dead-lettering cannot carry a reason. It uses a
// connection of its own: a broker that is short of memory stops reading from any that publishes, acknowledgements too.
func (c *consumer) bury(ctx context.Context, dead []deadLetter) error {
	if len(dead) == 0 {
		return nil
	}
	queue := deadLetterQueue(c.address.exchange)
	l, err := c.address.dial(ctx, func(l *link) error {
		if err := c.declareDeadLetters(l.channel); err != nil {
			return err
		}
		return sendDeadLetters(l.channel, queue, dead)
	})
	if err != nil {
		return fmt.Errorf("writing to the queue %s: %w", queue, err)
	}
	l.close()
	c.Log.Warn("messages cannot be stored", "messages", len(dead), "queue", queue, "first_reason", dead[0].reason)
	for range dead {
		if c.Rejected != nil {
			c.Rejected()
		}
	}
	return nil
}

func sendDeadLetters(channel *amqp.Channel, queue string, dead []deadLetter) (err error) {
	confirms := make([]*amqp.DeferredConfirmation, len(dead))
	for i, letter := range dead {
		confirms[i], err = channel.PublishWithDeferredConfirm("", queue, false, false, amqp.Publishing{
			DeliveryMode: amqp.Persistent, ContentType: letter.message.ContentType, Body: letter.message.Body,
			Headers: amqp.Table{headerReason: letter.reason, headerRoutingKey: letter.message.RoutingKey}})
		if err != nil {
			return err
		}
	}
	for _, confirm := range confirms {
		if !confirm.Wait() {
			return errors.New("the broker did not take a message")
		}
	}
	return nil
}
