@calls = internal addrspace(1) global i32 0

define i32 @rand() {
  %n = load i32, ptr addrspace(1) @calls
  %team = call i32 @omp_get_team_num()
  %sum = add i32 %n, %team
  store i32 %sum, ptr addrspace(1) @calls
  ret i32 %sum
}

define void @unused() {
  ret void
}

declare i32 @omp_get_team_num()
