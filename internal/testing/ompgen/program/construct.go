package program

import "slices"

// Leaves is the set of directives that a construct combines. They are in the order of its name.
type Leaves uint

const (
	Target Leaves = 1 << iota
	TargetData
	Teams
	Distribute
	Parallel
	Masked
	Single
	Sections
	Section
	For
	Taskgroup
	Task
	Taskloop
	GenericLoop
	Simd
	Ordered
	Workshare
)

// Has says whether any of the others is among them.
func (l Leaves) Has(others Leaves) bool { return l&others != 0 }

// A Schedule is the kind of a schedule clause.
type Schedule int

const (
	NoSchedule Schedule = iota
	Static
	SimdStatic
	Dynamic
	MonotonicDynamic
	Guided
	Auto
	Runtime
)

// A Construct is a directive with its body. A size of 0 stands for no clause.
// A task shares each variable that is in none of its clauses, but for constants.
type Construct struct {
	Leaves                      Leaves
	Teams, Threads, ThreadLimit Size
	// Exact says that the body relies on getting all of Threads.
	Exact bool
	// If belongs to parallel or task.
	If    Expr
	Loops []Loop
	// Chunk belongs to Schedule, or is a taskloop's grain size.
	Schedule         Schedule
	Chunk, DistChunk Size
	Filter           int
	InOrder, Nowait  bool
	// Respelled asks for another way to say the same: enter and exit data for target data, taskwait for a taskgroup
	// with no clause, and for a target loop over one array, a lambda that is passed to a template.
	Respelled bool
	Clauses   []Clause
	Body      Block
}

// A ClauseKind is what a clause does with its variable.
type ClauseKind int

const (
	MapToFrom ClauseKind = iota
	MapTo
	MapFrom
	MapAlloc
	Private
	Firstprivate
	Lastprivate
	ConditionalLastprivate
	Copyprivate
	Linear // its step is Len
	Depend // inout, on the variable's first number
	Reduction
	ScanReduction
	ReductionForTasks // reduction(task, ...)
	TaskReduction
	InReduction
)

// Maps says whether it is a map clause.
func (k ClauseKind) Maps() bool { return k <= MapAlloc }

// Reduces says whether it has an operation.
func (k ClauseKind) Reduces() bool { return k >= Reduction }

// A Clause names a variable, or if First is set, a section of a bare array. A record is reduced only with Add.
type Clause struct {
	Kind   ClauseKind
	Var    *Var
	First  Expr
	Len    Size
	Op     Op
	Always bool
}

// Names says whether v is in a clause of one of the kinds.
func (c *Construct) Names(v *Var, kinds ...ClauseKind) bool {
	return slices.ContainsFunc(c.Clauses, func(cl Clause) bool { return cl.Var == v && slices.Contains(kinds, cl.Kind) })
}

func (c *Construct) has(kind ClauseKind) bool {
	return slices.ContainsFunc(c.Clauses, func(cl Clause) bool { return cl.Kind == kind })
}

func (c *Construct) iterations() int {
	n := 1
	for _, l := range c.Loops {
		n *= l.Count.Value
	}
	return n
}

// pinsThreads says whether OpenMP fixes the thread of each iteration, given the number of threads.
func (c *Construct) pinsThreads() bool {
	return c.Schedule == Static && c.Chunk.Value > 0 && !c.Leaves.Has(Simd) && (!c.Leaves.Has(Distribute) || c.DistChunk.Value > 0)
}

// A context says which constructs may come next.
type context int

const (
	onHost     context = iota
	alone              // a target region's initial thread
	inTeams            // strictly nested in teams: only distribute and parallel
	inParallel         // where all of a team's threads pass
	inWork             // in a piece of work that one thread does
	inSimd             // in simd or loop: nothing of OpenMP's
)

// synchronises says whether atomics, locks, tasks and OpenMP's routines may be used.
func (c context) synchronises() bool { return c == alone || c == inParallel || c == inWork }

// threadsForSure is how many threads every device gives to a region outside teams, with no thread_limit.
const threadsForSure = 64
