; Says whether a lane runs in this round. All of a wavefront's unfinished lanes call it together.
;
; The low two bits of a state are its stop. %turn has a lane in bits 2 to 7, and in bits 0 and 1
; a count of the rounds in a row in which some lane yielded. %rejoined has the lanes that
; were rejoining in the last such round. Nothing counts without end, so an emulator can see a deadlock.
define i1 @offcc.lane_runs(i32 %state, i32 %room, ptr addrspace(5) %turn, ptr addrspace(5) %rejoined) alwaysinline convergent nounwind {
entry:
  %stop = and i32 %state, 3
  %goes = icmp eq i32 %stop, 0
  %yields = icmp eq i32 %stop, 1
  %rejoins = icmp eq i32 %stop, 2
  %going = call i64 @llvm.amdgcn.ballot.i64(i1 %goes)
  %yielding = call i64 @llvm.amdgcn.ballot.i64(i1 %yields)
  %rejoining = call i64 @llvm.amdgcn.ballot.i64(i1 %rejoins)
  %last = load i32, ptr addrspace(5) %turn
  %some.go = icmp ne i64 %going, 0
  br i1 %some.go, label %chosen, label %stopped

stopped:
  %some.yield = icmp ne i64 %yielding, 0
  br i1 %some.yield, label %poll, label %gather

poll:
  %rounds = and i32 %last, 3
  %is.fourth = icmp eq i32 %rounds, 3
  br i1 %is.fourth, label %alone, label %together

; The same lane may win every race, so in each fourth round the next one runs alone.
alone:
  %before = lshr i32 %last, 2
  %before.wide = zext i32 %before to i64
  %above = shl i64 -2, %before.wide
  %later = and i64 %yielding, %above
  %wraps = icmp eq i64 %later, 0
  %candidates = select i1 %wraps, i64 %yielding, i64 %later
  %picked.wide = call i64 @llvm.cttz.i64(i64 %candidates, i1 true)
  %picked = trunc i64 %picked.wide to i32
  %restarted = shl i32 %picked, 2
  store i32 %restarted, ptr addrspace(5) %turn
  %lane.low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %lane.low)
  %is.picked = icmp eq i32 %lane, %picked
  br label %chosen

; Rejoining lanes may hold what the others wait for, so they go on once a round has added none to them.
together:
  %counted = add i32 %last, 1
  store i32 %counted, ptr addrspace(5) %turn
  %earlier = load i64, ptr addrspace(5) %rejoined
  %stalled = icmp eq i64 %earlier, %rejoining
  %left = select i1 %stalled, i64 0, i64 %rejoining
  store i64 %left, ptr addrspace(5) %rejoined
  %released = and i1 %stalled, %rejoins
  %polls = or i1 %yields, %released
  %is.third = icmp eq i32 %rounds, 2
  %idle = and i1 %stalled, %is.third
  br i1 %idle, label %pause, label %chosen

pause:
  call void @llvm.amdgcn.s.sleep(i32 2)
  br label %chosen

gather:
  %reset = and i32 %last, -4
  store i32 %reset, ptr addrspace(5) %turn
  store i64 0, ptr addrspace(5) %rejoined
  %some.rejoin = icmp ne i64 %rejoining, 0
  br i1 %some.rejoin, label %chosen, label %meet

; Lanes outside a region wait at the barrier that ends it, so the deepest and earliest meeting comes first.
meet:
  %room.wide = zext i32 %room to i64
  %state.wide = zext i32 %state to i64
  %depth = shl i64 %room.wide, 32
  %place = or i64 %depth, %state.wide
  %all = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  br label %search

search:
  %among = phi i64 [ %all, %meet ], [ %ahead, %search ]
  %first.wide = call i64 @llvm.cttz.i64(i64 %among, i1 true)
  %first = trunc i64 %first.wide to i32
  %least = call i64 @llvm.amdgcn.readlane.i64(i64 %place, i32 %first)
  %is.ahead = icmp ult i64 %place, %least
  %ahead = call i64 @llvm.amdgcn.ballot.i64(i1 %is.ahead)
  %is.least = icmp eq i64 %place, %least
  %found = icmp eq i64 %ahead, 0
  br i1 %found, label %chosen, label %search

chosen:
  %runs = phi i1 [ %goes, %entry ], [ %is.picked, %alone ], [ %polls, %together ], [ %polls, %pause ], [ %rejoins, %gather ], [ %is.least, %search ]
  ret i1 %runs
}
