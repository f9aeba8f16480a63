package catalog

import (
	"math"
	"slices"
)

// graph is a directed graph whose vertices are numbered in order of first mention.
type graph[V comparable] struct {
	vertices []V
	number   map[V]int
	edges    [][]int
}

func (g *graph[V]) vertex(v V) int {
	n, ok := g.number[v]
	if !ok {
		if g.number == nil {
			g.number = map[V]int{}
		}
		n = len(g.vertices)
		g.number[v], g.vertices, g.edges = n, append(g.vertices, v), append(g.edges, nil)
	}
	return n
}

func (g *graph[V]) edge(from, to V) {
	a, b := g.vertex(from), g.vertex(to)
	g.edges[a] = append(g.edges[a], b)
}

// components returns the sets of vertices that can all reach each other, by Tarjan's method. Each
// is sorted, and comes after every one that it can reach.
func (g *graph[V]) components() (found [][]int) {
	const placed = math.MaxInt
	var stack []int
	low := make([]int, len(g.vertices)) // 0 until visited; then the lowest height on the stack that it reaches
	var visit func(v int)
	visit = func(v int) {
		stack = append(stack, v)
		height := len(stack)
		low[v] = height
		for _, next := range g.edges[v] {
			if low[next] == 0 {
				visit(next)
			}
			low[v] = min(low[v], low[next])
		}
		if low[v] == height {
			component := slices.Sorted(slices.Values(stack[height-1:]))
			for _, member := range component {
				low[member] = placed
			}
			found, stack = append(found, component), stack[:height-1]
		}
	}
	for v := range g.vertices {
		if low[v] == 0 {
			visit(v)
		}
	}
	return found
}

// cycle returns a shortest way from a component's first vertex back to it, or nil if there is none.
func (g *graph[V]) cycle(component []int) (way []V) {
	start := component[0]
	cameFrom := map[int]int{}
	for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
		for _, next := range g.edges[queue[0]] {
			if next == start {
				for v := queue[0]; v != start; v = cameFrom[v] {
					way = append(way, g.vertices[v])
				}
				way = append(way, g.vertices[start])
				slices.Reverse(way)
				return way
			}
			_, seen := cameFrom[next]
			if _, inside := slices.BinarySearch(component, next); inside && !seen {
				cameFrom[next], queue = queue[0], append(queue, next)
			}
		}
	}
	return nil
}
