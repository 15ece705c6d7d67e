; target: x86_64
; The team shares one buffer, and the global's private copies are found.

%struct.ident_t = type { i32, i32, i32, i32, ptr }

@sum = global i32 0
@0 = private unnamed_addr constant [23 x i8] c";unknown;unknown;0;0;;\00"
@1 = private unnamed_addr constant %struct.ident_t { i32 0, i32 514, i32 0, i32 22, ptr @0 }
@2 = private unnamed_addr constant %struct.ident_t { i32 0, i32 2, i32 0, i32 22, ptr @0 }
@3 = private unnamed_addr constant %struct.ident_t { i32 0, i32 66, i32 0, i32 22, ptr @0 }

define void @f(ptr %out) {
entry:
  %out.addr = alloca ptr
  %tmp = alloca i32
  %saved_stack = alloca ptr
  %tmp1 = alloca i32
  %.omp.iv = alloca i32
  %tmp2 = alloca i32
  %.omp.lb = alloca i32
  %.omp.ub = alloca i32
  %.omp.stride = alloca i32
  %.omp.is_last = alloca i32
  %i = alloca i32
  %sum = alloca i32
  %.omp.iv9 = alloca i32
  %tmp10 = alloca i32
  %.omp.lb11 = alloca i32
  %.omp.ub12 = alloca i32
  %.omp.stride13 = alloca i32
  %.omp.is_last14 = alloca i32
  %i15 = alloca i32
  %sum26 = alloca i32
  %tmp38 = alloca i32
  %0 = call i32 @__kmpc_global_thread_num(ptr @2)
  store ptr %out, ptr %out.addr
  %1 = call ptr @llvm.stacksave.p0()
  store ptr %1, ptr %saved_stack
  %vla = alloca i32, i64 8
  store i32 0, ptr %.omp.lb
  store i32 7, ptr %.omp.ub
  store i32 1, ptr %.omp.stride
  store i32 0, ptr %.omp.is_last
  call void @__kmpc_for_static_init_4(ptr @1, i32 %0, i32 34, ptr %.omp.is_last, ptr %.omp.lb, ptr %.omp.ub, ptr %.omp.stride, i32 1, i32 1)
  %2 = load i32, ptr %.omp.ub
  %cmp = icmp sgt i32 %2, 7
  br i1 %cmp, label %cond.true, label %cond.false

cond.true:
  br label %cond.end

cond.false:
  %3 = load i32, ptr %.omp.ub
  br label %cond.end

cond.end:
  %cond = phi i32 [ 7, %cond.true ], [ %3, %cond.false ]
  store i32 %cond, ptr %.omp.ub
  %4 = load i32, ptr %.omp.lb
  store i32 %4, ptr %.omp.iv
  br label %omp.inner.for.cond

omp.inner.for.cond:
  %5 = load i32, ptr %.omp.iv
  %6 = load i32, ptr %.omp.ub
  %cmp3 = icmp sle i32 %5, %6
  br i1 %cmp3, label %omp.inner.for.body, label %omp.inner.for.end

omp.inner.for.body:
  %7 = load i32, ptr %.omp.iv
  %mul = mul nsw i32 %7, 1
  %add = add nsw i32 0, %mul
  store i32 %add, ptr %i
  store i32 0, ptr %sum
  br label %omp.inscan.dispatch

omp.before.scan.bb:                               ; No predecessors!
  %8 = load i32, ptr %sum
  %9 = load ptr, ptr %out.addr
  store i32 %8, ptr %9
  br label %omp.body.continue

omp.exit.inscan.bb:
  %10 = load i32, ptr %.omp.iv
  %11 = zext i32 %10 to i64
  %arrayidx = getelementptr i32, ptr %vla, i64 %11
  %12 = load i32, ptr @sum
  store i32 %12, ptr %arrayidx
  br label %omp.body.continue

omp.inscan.dispatch:
  br label %omp.after.scan.bb

omp.after.scan.bb:
  %13 = load i32, ptr %i
  %14 = load i32, ptr %sum
  %add4 = add nsw i32 %14, %13
  store i32 %add4, ptr %sum
  br label %omp.exit.inscan.bb

omp.body.continue:
  br label %omp.inner.for.inc

omp.inner.for.inc:
  %15 = load i32, ptr %.omp.iv
  %add5 = add nsw i32 %15, 1
  store i32 %add5, ptr %.omp.iv
  br label %omp.inner.for.cond

omp.inner.for.end:
  br label %omp.loop.exit

omp.loop.exit:
  call void @__kmpc_for_static_fini(ptr @1, i32 %0)
  call void @__kmpc_barrier(ptr @3, i32 %0)
  %16 = call double @llvm.log2.f64(double 8.000000e+00)
  %17 = call double @llvm.ceil.f64(double %16)
  %18 = fptoui double %17 to i32
  br label %omp.outer.log.scan.body

omp.outer.log.scan.body:
  %19 = phi i32 [ 0, %omp.loop.exit ], [ %28, %omp.inner.log.scan.exit ]
  %20 = phi i64 [ 1, %omp.loop.exit ], [ %29, %omp.inner.log.scan.exit ]
  %21 = icmp uge i64 7, %20
  br i1 %21, label %omp.inner.log.scan.body, label %omp.inner.log.scan.exit

omp.inner.log.scan.body:
  %22 = phi i64 [ 7, %omp.outer.log.scan.body ], [ %26, %omp.inner.log.scan.body ]
  %arrayidx6 = getelementptr i32, ptr %vla, i64 %22
  %23 = sub i64 %22, %20
  %arrayidx7 = getelementptr i32, ptr %vla, i64 %23
  %24 = load i32, ptr %arrayidx6
  %25 = load i32, ptr %arrayidx7
  %add8 = add nsw i32 %24, %25
  store i32 %add8, ptr %arrayidx6
  %26 = sub i64 %22, 1
  %27 = icmp uge i64 %26, %20
  br i1 %27, label %omp.inner.log.scan.body, label %omp.inner.log.scan.exit

omp.inner.log.scan.exit:
  %28 = add i32 %19, 1
  %29 = shl i64 %20, 1
  %30 = icmp ne i32 %28, %18
  br i1 %30, label %omp.outer.log.scan.body, label %omp.outer.log.scan.exit

omp.outer.log.scan.exit:
  store i32 0, ptr %.omp.lb11
  store i32 7, ptr %.omp.ub12
  store i32 1, ptr %.omp.stride13
  store i32 0, ptr %.omp.is_last14
  call void @__kmpc_for_static_init_4(ptr @1, i32 %0, i32 34, ptr %.omp.is_last14, ptr %.omp.lb11, ptr %.omp.ub12, ptr %.omp.stride13, i32 1, i32 1)
  %31 = load i32, ptr %.omp.ub12
  %cmp16 = icmp sgt i32 %31, 7
  br i1 %cmp16, label %cond.true17, label %cond.false18

cond.true17:
  br label %cond.end19

cond.false18:
  %32 = load i32, ptr %.omp.ub12
  br label %cond.end19

cond.end19:
  %cond20 = phi i32 [ 7, %cond.true17 ], [ %32, %cond.false18 ]
  store i32 %cond20, ptr %.omp.ub12
  %33 = load i32, ptr %.omp.lb11
  store i32 %33, ptr %.omp.iv9
  br label %omp.inner.for.cond21

omp.inner.for.cond21:
  %34 = load i32, ptr %.omp.iv9
  %35 = load i32, ptr %.omp.ub12
  %cmp22 = icmp sle i32 %34, %35
  br i1 %cmp22, label %omp.inner.for.body23, label %omp.inner.for.end36

omp.inner.for.body23:
  %36 = load i32, ptr %.omp.iv9
  %mul24 = mul nsw i32 %36, 1
  %add25 = add nsw i32 0, %mul24
  store i32 %add25, ptr %i15
  store i32 0, ptr %sum26
  br label %omp.inscan.dispatch29

omp.before.scan.bb27:
  %37 = load i32, ptr %sum26
  %38 = load ptr, ptr %out.addr
  store i32 %37, ptr %38
  br label %omp.body.continue33

omp.exit.inscan.bb28:
  br label %omp.body.continue33

omp.inscan.dispatch29:
  %39 = load i32, ptr %.omp.iv9
  %40 = zext i32 %39 to i64
  %41 = icmp eq i64 %40, 0
  br i1 %41, label %omp.exclusive.copy.exit, label %omp.exclusive.dec

omp.exclusive.dec:
  %42 = sub i64 %40, 1
  %arrayidx30 = getelementptr i32, ptr %vla, i64 %42
  %43 = load i32, ptr %arrayidx30
  store i32 %43, ptr @sum
  br label %omp.exclusive.copy.exit

omp.exclusive.copy.exit:
  br label %omp.before.scan.bb27

omp.after.scan.bb31:                              ; No predecessors!
  %44 = load i32, ptr %i15
  %45 = load i32, ptr %sum26
  %add32 = add nsw i32 %45, %44
  store i32 %add32, ptr %sum26
  br label %omp.exit.inscan.bb28

omp.body.continue33:
  br label %omp.inner.for.inc34

omp.inner.for.inc34:
  %46 = load i32, ptr %.omp.iv9
  %add35 = add nsw i32 %46, 1
  store i32 %add35, ptr %.omp.iv9
  br label %omp.inner.for.cond21

omp.inner.for.end36:
  br label %omp.loop.exit37

omp.loop.exit37:
  call void @__kmpc_for_static_fini(ptr @1, i32 %0)
  %arrayidx39 = getelementptr i32, ptr %vla, i64 7
  %47 = load i32, ptr %arrayidx39
  store i32 %47, ptr @sum
  %48 = load ptr, ptr %saved_stack
  call void @llvm.stackrestore.p0(ptr %48)
  call void @__kmpc_barrier(ptr @3, i32 %0)
  ret void
}

declare ptr @llvm.stacksave.p0()

declare i32 @__kmpc_global_thread_num(ptr)

declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)

declare void @__kmpc_for_static_fini(ptr, i32)

declare void @__kmpc_barrier(ptr, i32)

declare double @llvm.log2.f64(double)

declare double @llvm.ceil.f64(double)

declare void @llvm.stackrestore.p0(ptr)

