//! A failure of the system reaches the program as an error or a nonzero status, and never loses data silently.
#![cfg(target_os = "linux")]

mod common;

use common::*;

#[test]
fn a_full_disk_fails_every_kind_of_write() {
    let program = "const fs = require('fs'), { promisify } = require('util'), { pipeline } = require('stream/promises');
        const path = '/dev/full', large = Buffer.alloc(1 << 20), fd = fs.openSync(path, 'w');
        const writes = [
          () => fs.writeFileSync(path, 'x'), () => fs.appendFileSync(path, large), () => fs.writeSync(fd, 'x'),
          () => fs.writevSync(fd, [large]), () => promisify(fs.writeFile)(path, 'x'), () => promisify(fs.write)(fd, large),
          () => fs.promises.writeFile(path, ['a', 'b']), () => fs.promises.appendFile(path, large),
          () => pipeline(['a', large], fs.createWriteStream(path)),
        ];
        (async () => {
          for (const write of writes) console.log(await Promise.try(write).then(() => 'written', error => error.code));
        })();";
    assert_prints("a.js", &[("a.js", program)], &"ENOSPC\n".repeat(9));
}

#[test]
fn a_partial_write_is_an_error() {
    let program = "const fs = require('fs'), data = Buffer.alloc(1 << 20);
        try { fs.writeFileSync('sync.bin', data) } catch (error) { console.log(error.code) }
        fs.promises.writeFile('async.bin', data).catch(error => console.log(error.code));";
    assert_eq!(run_shell("ulimit -f 8; \"$0\" a.js", &[("a.js", program)]), "EFBIG\nEFBIG\n");
}

#[test]
fn a_full_standard_output_sets_the_status() {
    let script =
        "\"$0\" -e 'process.stdout.write(`x`)' >/dev/full 2>error.txt; echo $?; grep -c '^Error.*ENOSPC' error.txt";
    assert_eq!(run_shell(script, &[]), "1\n1\n");
}

#[test]
fn a_closed_pipe_sets_the_status() {
    let program =
        "(function write() { process.stdout.write('line\\n'.repeat(1e4), error => error || setImmediate(write)) })()";
    let script = "{ \"$0\" a.js 2>error.txt; echo $? >status.txt; } | head -n 1; cat status.txt; grep -c 'Error.*EPIPE' error.txt";
    assert_eq!(run_shell(script, &[("a.js", program)]), "line\n1\n1\n");
}

#[test]
fn a_killed_child_is_reported_with_its_output() {
    let program = "const { exec, execSync, spawn, spawnSync } = require('child_process');
        const command = 'printf partial; kill -KILL $$';
        const { status, signal, stdout } = spawnSync(command, { shell: true });
        console.log(status, signal, `${stdout}`);
        try { execSync(command) } catch (error) { console.log(error.status, error.signal, `${error.stdout}`) }
        exec(command, (error, output) => {
          console.log(error.code, error.signal, output);
          const child = spawn('sleep', ['60']);
          child.stdin.on('error', () => {}).write(Buffer.alloc(1 << 24), failure => console.log(failure?.code));
          child.kill('SIGKILL');
        });";
    assert_prints("a.js", &[("a.js", program)], &("null SIGKILL partial\n".repeat(3) + "EPIPE\n"));
}

/// The reader sends signals between its reads, while the writer is blocked on the full pipe.
#[test]
fn a_signal_during_a_write_loses_nothing() {
    let writer = "process.on('SIGUSR2', () => {});
        const data = Buffer.alloc(1 << 22, 'x');
        require('fs').writeFileSync('/dev/stdout', data);
        require('fs').promises.writeFile('/dev/stdout', data).then(() => process.stdout.write(data));";
    let reader = "const fs = require('fs'), chunk = Buffer.alloc(1 << 16);
        let total = 0;
        for (let count; (count = fs.readSync(0, chunk)); total += count)
          if (total < 10 << 20) process.kill(Number(fs.readFileSync('pid.txt')), 'SIGUSR2');
        console.log(total);";
    let script = "sh -c 'echo $$ >pid.txt; exec \"$0\" writer.js' \"$0\" | \"$0\" reader.js";
    assert_eq!(run_shell(script, &[("writer.js", writer), ("reader.js", reader)]), format!("{}\n", 3 << 22));
}

#[test]
fn an_unhandled_signal_sets_the_status() {
    let program = "console.log('written'); process.kill(process.pid, 'SIGTERM'); setTimeout(() => {}, 6e4)";
    assert_eq!(run_shell("{ \"$0\" a.js; } 2>/dev/null; echo $?", &[("a.js", program)]), "written\n143\n");
}
