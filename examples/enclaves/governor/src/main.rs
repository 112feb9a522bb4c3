//! Holds a simulated motor at its speed in every period, and logs it as fast as Linux allows.

#![no_std]

use core::cell::Cell;
use core::fmt::Write;

use ringmaster::executor::{block_on, join, next_period, sleep};
use ringmaster::io::{Buffer, File};
use ringmaster::time::{self, Duration};
use ringmaster::{Error, Result, println};

const TARGET_RPM: f32 = 3000.0;

async fn control(rpm: &Cell<f32>) {
    let mut integral = 0.0;
    loop {
        let error = TARGET_RPM - rpm.get();
        integral += 0.05 * error;
        let drive = 0.5 * error + integral;
        rpm.set(rpm.get() + 0.1 * (drive - rpm.get()));
        next_period().await;
    }
}

async fn log(rpm: &Cell<f32>) -> Result<()> {
    let file = File::append("/tmp/speeds").await?;
    let mut line = Buffer::new(64).await?;
    loop {
        let speed = rpm.get() as i32;
        line.clear();
        writeln!(line, "{} ms: {speed} rpm", time::now().as_millis()).or(Err(Error::EMSGSIZE))?;
        // The request owns the buffer until Linux has answered.
        let (written, returned) = file.write_buffer(line).await;
        written?;
        line = returned;
        println!("governor: logged {speed} rpm");
        sleep(Duration::from_secs(1)).await;
    }
}

fn main() {
    let rpm = Cell::new(0.0);
    let keep_logging = async {
        while let Err(error) = log(&rpm).await {
            println!("governor: cannot log: {error}");
            sleep(Duration::from_secs(1)).await;
        }
    };
    block_on(join(control(&rpm), keep_logging));
}
