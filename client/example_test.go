package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/questd/questd/client"
)

func Example() {
	ctx := context.Background()
	c, err := client.Dial(ctx, "127.0.0.1:7481", client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	win := client.Event{Player: "42", Attr: "battle", Tags: []client.Tag{client.Text("result", "win")}}
	if _, err := c.Push(ctx, win, win, win); err != nil {
		log.Print(err)
		return
	}
	switch result, err := c.Claim(ctx, "42", 1001, 1); {
	case client.CodeOf(err) == client.CodeWrongState:
		fmt.Println("nothing to claim")
	case err != nil:
		log.Print(err)
	default:
		for _, grant := range result.Grants {
			fmt.Println("hand over", grant.Amount, grant.Item)
			if err := c.AckGrants(ctx, "42", grant.ID); err != nil {
				log.Print(err)
			}
		}
	}
}

func ExampleClient_Send() {
	ctx := context.Background()
	c, err := client.Dial(ctx, "127.0.0.1:7481", client.Options{Ack: client.AckReceived})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	for player, paid := range map[string]int64{"42": 600, "43": 3000} {
		if err := c.Send(ctx, client.Event{Player: player, Key: &client.Key{4, 0, 1}, Delta: &paid}, nil); err != nil {
			log.Print(err)
		}
	}
	if err := c.Flush(ctx); err != nil {
		log.Print(err)
	}
}

func ExampleClient_Subscribe() {
	ctx := context.Background()
	c, err := client.Dial(ctx, "127.0.0.1:7481", client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	sub, err := c.Subscribe(ctx, "42")
	if err != nil {
		log.Print(err)
		return
	}
	defer sub.Close()
	for {
		switch notice, err := sub.Next(ctx); {
		case errors.Is(err, client.ErrMissed):
			fmt.Println(c.Quests(ctx, "42"))
		case err != nil:
			log.Print(err)
			return
		default:
			fmt.Println(notice.Quests)
		}
	}
}
