import SorrylessWorker.Requests

/-!
`worker REQUESTS REPLIES` answers each line of JSON in the file `REQUESTS` with one in `REPLIES`.
The standard streams carry nothing, so what a tactic prints can never be read as a reply.

The line `cancel` interrupts the request in hand. The end of the requests ends the process.
-/

open Lean Sorryless

unsafe def answer (requests : Std.CloseableChannel.Sync (String × IO.CancelToken))
    (replies : IO.FS.Handle) : IO Unit := do
  let worker ← IO.mkRef ({} : Worker)
  let ahead : Ahead ← Std.Mutex.new {}
  repeat
    let some (line, token) ← requests.recv | break
    let reply ← try
        let value ← handle ⟨← IO.ofExcept (Json.parse line), token, ahead⟩ worker
        pure (json% {value: $value})
      catch error => pure (json% {error: $(toString error)})
    -- Tasks that wait on the token are only freed once it is set.
    token.set
    replies.putStrLn reply.compress
    replies.flush

unsafe def main (args : List String) : IO UInt32 := do
  let [requestPath, replyPath] := args | IO.eprintln "usage: worker REQUESTS REPLIES"; return 2
  initSearchPath (← findSysroot)
  let lines ← IO.FS.Handle.mk requestPath .read
  let replies ← IO.FS.Handle.mk replyPath .write
  let requests ← Std.CloseableChannel.Sync.new
  discard <| IO.asTask (prio := .dedicated) do
    try answer requests replies finally Compat.exitNow
  let mut token ← IO.CancelToken.new
  repeat
    let line ← lines.getLine
    if line.isEmpty then break
    if line == "cancel\n" then token.set
    else
      token ← IO.CancelToken.new
      requests.send (line, token)
  Compat.exitNow
  return 0
