"""The process in which wasmtime runs, for one job.

A process, because only killing one stops a component that sleeps or blocks inside WASI. It is started
as the top-level package `worker` and imports nothing of Botyard's, which would slow every call down.
"""
