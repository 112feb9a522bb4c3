# yaml-language-server: $schema=../schemas/board.schema.json
# NXP's i.MX 8M Plus EVK, with 6GiB of LPDDR4. It has run in QEMU, and never on the hardware.
# The addresses and interrupts are those of Linux's imx8mp-evk.dtb.
format: 1
name: imx8mp-evk
isolation: stage2
tested: emulated
cores: 4

timer: {frequency: 8MHz, interrupt: 29}

# U-Boot moves itself to just below 4GiB, so the secure OS keeps clear of that.
memory:
  firmware: {base: 0x970000, size: 128KiB}
  secure: {base: 0xb0000000, size: 256MiB}
  normal: {base: 0x40000000, size: 1792MiB}
  extra: [{base: 0xc0000000, size: 4GiB}]
  # For the audio DSP.
  reserved: [{base: 0x92400000, size: 32MiB}]

gic:
  version: 3
  distributor: 0x38800000
  redistributors: 0x38880000
  doorbell: 191  # the chip's devices end at 185

devices:
  # uart2 and uart4 lead to the USB debug port, uart1 to the Bluetooth chip, and uart3 to the header.
  uart1: &uart {driver: imx-uart, base: 0x30860000, size: 64KiB, interrupt: 58, secure: false,
                clock: 24MHz, bit_rate: 115200, fifo: 32}
  uart2: {<<: *uart, base: 0x30890000, interrupt: 59, linux_needs: true}
  uart3: {<<: *uart, base: 0x30880000, interrupt: 60, pins: [6, 7]}  # of GPIO5
  uart4: {<<: *uart, base: 0x30a60000, interrupt: 61}

  # The kernel has no driver for these, so an owner brings its own.
  ecspi2: &spi {driver: imx-ecspi, base: 0x30830000, size: 64KiB, interrupt: 64, secure: false}
  ecspi1: {<<: *spi, base: 0x30820000, interrupt: 63, pins: [6, 7, 8, 9]}
  ecspi3: {<<: *spi, base: 0x30840000, interrupt: 65}
  i2c2: &i2c {driver: imx-i2c, base: 0x30a30000, size: 64KiB, interrupt: 68, secure: false}
  i2c3: {<<: *i2c, base: 0x30a40000, interrupt: 69}
  i2c4: {<<: *i2c, base: 0x30a50000, interrupt: 70}
  i2c5: {<<: *i2c, base: 0x30ad0000, interrupt: 108}
  i2c6: {<<: *i2c, base: 0x30ae0000, interrupt: 109}
  pwm1: &pwm {driver: imx-pwm, base: 0x30660000, size: 64KiB, interrupt: 113, secure: false}
  pwm2: {<<: *pwm, base: 0x30670000, interrupt: 114}
  pwm3: {<<: *pwm, base: 0x30680000, interrupt: 115}
  pwm4: {<<: *pwm, base: 0x30690000, interrupt: 116}
  flexcan1: &can {driver: flexcan, base: 0x308c0000, size: 64KiB, interrupt: 174, secure: false}
  flexcan2: {<<: *can, base: 0x308d0000, interrupt: 176}

  # The FEC, which leads to the socket ENET2. Its costs are those that hold in QEMU's model.
  eth0:
    driver: imx-fec
    base: 0x30be0000
    size: 64KiB
    interrupt: 150
    secure: false
    bit_rate: 100000000  # the least that it accepts; it runs at a gigabit where it can
    frame_costs: {job: 150us, arrival: 15us, copy_frame: 27us, rule: 1500ns}
secure_console: uart4
watchdog: {driver: imx2-wdt, base: 0x30280000}

# Linux has nothing that isn't listed. That includes the debug blocks, the system counter's controls,
# the RAM's controller, the bus's own security, and the RAM of the Cortex-M7 and of the DSP.
controllers:
  # Linux reads its console's rate from here.
  clocks:
    about: the PLLs and the clock controller, which feed the cores, the RAM and every device
    controls: [clocks]
    registers: [{base: 0x30360000, size: 64KiB}, {base: 0x30380000, size: 64KiB}]
    stays_readable: true
  pins:
    about: the pin multiplexer, and the general registers beside it, which can start the Cortex-M7
    controls: [pins, dma]
    registers: [{base: 0x30330000, size: 128KiB}]
  gpio:
    about: the five GPIO banks, whose pins include the watchdog's reset and the supplies' switches
    controls: [pins, reset]
    registers: [{base: 0x30200000, size: 320KiB}]
  power:
    about: the reset and power controllers, which can stop a core or restart it at any address
    controls: [voltage, reset, firmware]
    registers: [{base: 0x30370000, size: 64KiB}, {base: 0x30390000, size: 128KiB}]
  pmic:
    about: the I2C master of the power supply's chip
    controls: [voltage, reset]
    registers: [{base: 0x30a20000, size: 64KiB}]
  usb-power:
    about: i2c3, which leads to the controller of the USB-C port that powers the board
    controls: [voltage, reset]
    registers: [{base: 0x30a40000, size: 64KiB}]
  watchdog:
    about: the three watchdogs
    controls: [reset]
    registers: [{base: 0x30280000, size: 192KiB}]
  # Linux reads the chip's identity and its Ethernet addresses from here.
  fuses:
    about: the fuses, which choose what is booted
    controls: [firmware]
    registers: [{base: 0x30350000, size: 64KiB}]
    stays_readable: true
  sd-card:
    about: the SD card's controller
    controls: [dma, firmware]
    registers: [{base: 0x30b50000, size: 64KiB}]
  emmc:
    about: the controllers of the eMMC and of the M.2 slot's SDIO
    controls: [dma, firmware]
    registers: [{base: 0x30b40000, size: 64KiB}, {base: 0x30b60000, size: 64KiB}]
  dma:
    about: the DMA controller that serves the UARTs and SPI
    controls: [dma]
    registers: [{base: 0x30bd0000, size: 64KiB}]
  ethernet:
    about: the two Ethernet controllers
    controls: [dma]
    registers: [{base: 0x30be0000, size: 128KiB}]
  usb-pcie:
    about: the USB controllers, and the PCIe host with every card on it
    controls: [dma]
    registers:
      - {base: 0x18000000, size: 128MiB}
      - {base: 0x32f00000, size: 128KiB}
      - {base: 0x33800000, size: 4MiB}
      - {base: 0x38100000, size: 2MiB}
  crypto:
    about: the CAAM, which is also the random number generator
    controls: [dma]
    registers: [{base: 0x30900000, size: 256KiB}]
  audio:
    about: the audio interfaces, with their two DMA controllers
    controls: [dma]
    registers: [{base: 0x30c00000, size: 960KiB}, {base: 0x30e00000, size: 192KiB}]
  media:
    about: the cameras and the displays
    controls: [dma]
    registers: [{base: 0x32e00000, size: 832KiB}, {base: 0x32fc0000, size: 128KiB}]
  accelerators:
    about: the GPUs, the video codecs and the NPU
    controls: [dma]
    registers:
      - {base: 0x38000000, size: 64KiB}
      - {base: 0x38300000, size: 256KiB}
      - {base: 0x38500000, size: 2MiB}
  interconnect:
    about: the priorities on the bus to the RAM, which the displays and accelerators set
    controls: [clocks]
    registers: [{base: 0x32700000, size: 1MiB}]
  thermal:
    about: the temperature sensor
    controls: []
    registers: [{base: 0x30260000, size: 64KiB}]

firmware:
  platform: imx8mp
  u_boot:
    defconfig: imx8mp_evk_defconfig
    address: 0x40200000
    mmc: 1
    device_tree: freescale/imx8mp-evk.dtb
    ddr_firmware:
      - lpddr4_pmu_train_1d_imem_202006.bin
      - lpddr4_pmu_train_1d_dmem_202006.bin
      - lpddr4_pmu_train_2d_imem_202006.bin
      - lpddr4_pmu_train_2d_dmem_202006.bin
    # For each UART: the 24MHz crystal as its clock, the functions of its two pins, their pull-ups,
    # and the pin that it listens to.
    set_up:
      uart1:
        - {address: 0x3038af00, value: 0x10000000}
        - {address: 0x30330220, value: 0}
        - {address: 0x30330224, value: 0}
        - {address: 0x30330480, value: 0x140}
        - {address: 0x30330484, value: 0x140}
        - {address: 0x303305e8, value: 4}
      uart3:
        - {address: 0x3038b000, value: 0x10000000}
        - {address: 0x303301e0, value: 1}
        - {address: 0x303301e4, value: 1}
        - {address: 0x30330440, value: 0x140}
        - {address: 0x30330444, value: 0x140}
        - {address: 0x303305f8, value: 4}
      uart4:
        - {address: 0x3038b080, value: 0x10000000}
        - {address: 0x30330238, value: 0}
        - {address: 0x3033023c, value: 0}
        - {address: 0x30330498, value: 0x140}
        - {address: 0x3033049c, value: 0x140}
        - {address: 0x30330600, value: 8}
      # Its bus's clock of 266MHz and its reference of 125MHz, their gates, RGMII, and then the same
      # three for its 14 pins.
      eth0:
        - {address: 0x30388880, value: 0x11000000}
        - {address: 0x3038a980, value: 0x11000000}
        - {address: 0x303840a0, value: 3}
        - {address: 0x30384400, value: 3}
        - {address: 0x30340004, value: 0x400000}
        - {address: 0x30330158, value: 4}
        - {address: 0x3033015c, value: 4}
        - {address: 0x30330160, value: 4}
        - {address: 0x30330164, value: 4}
        - {address: 0x30330168, value: 4}
        - {address: 0x3033016c, value: 4}
        - {address: 0x30330170, value: 4}
        - {address: 0x30330174, value: 4}
        - {address: 0x30330178, value: 4}
        - {address: 0x3033017c, value: 4}
        - {address: 0x30330180, value: 4}
        - {address: 0x30330184, value: 4}
        - {address: 0x30330188, value: 4}
        - {address: 0x3033018c, value: 4}
        - {address: 0x303303b8, value: 2}
        - {address: 0x303303bc, value: 2}
        - {address: 0x303303c0, value: 0x90}
        - {address: 0x303303c4, value: 0x90}
        - {address: 0x303303c8, value: 0x90}
        - {address: 0x303303cc, value: 0x90}
        - {address: 0x303303d0, value: 0x90}
        - {address: 0x303303d4, value: 0x90}
        - {address: 0x303303d8, value: 0x16}
        - {address: 0x303303dc, value: 0x16}
        - {address: 0x303303e0, value: 0x16}
        - {address: 0x303303e4, value: 0x16}
        - {address: 0x303303e8, value: 0x16}
        - {address: 0x303303ec, value: 0x16}
        - {address: 0x3033057c, value: 1}
        - {address: 0x30330580, value: 1}
        - {address: 0x30330584, value: 1}
        - {address: 0x30330588, value: 1}

linux:
  console: ttymxc1,115200
  # Or Linux would stop the clocks of the secure world's devices, having no use for them.
  kernel_args: [clk_ignore_unused]
  device_tree: {base: 0x40c00000, size: 1MiB}
  kernel_address: 0x41000000
  initramfs_address: 0x48000000
  minimum_share: 5%
  longest_gap: 2s

# Estimates, with which the pendulum passes the drill in QEMU.
overheads_estimated: true
overheads:
  switch: 55us
  interrupt: 48us
  per_task: 1us
  kernel_call: 42us
  linux_call: 48us
  minimum_budget: 100us

qemu: {machine: imx8mp-evk, cpu: cortex-a53, round: 20us}
yocto: {machine: ringmaster-imx8mp-evk, disk_needs: [sd-card, clocks, pins, gpio]}
