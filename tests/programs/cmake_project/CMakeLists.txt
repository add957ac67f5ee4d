# A user's project, whose MPI tests are checked by an installed rollcall.
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(rollcall 0.1 REQUIRED)
enable_testing()

add_executable(scenes ../commands/scenes.c)
set(job ${LAUNCHER} $<TARGET_FILE:scenes>)

rollcall_add_test(NAME clean COMMAND ${job})
rollcall_add_test(NAME target COMMAND scenes)
rollcall_add_test(NAME deadlock COMMAND ${job} ring)
rollcall_add_test(NAME stall TIMEOUT 1 COMMAND ${job} gate)
rollcall_add_test(NAME strict FAIL_ON warning COMMAND ${job} unread)
rollcall_add_test(NAME ignored FAIL_ON warning IGNORE stall unread-message:scenes.c COMMAND ${job} unread)
