define i32 @omp_get_team_num() {
  ret i32 7
}
