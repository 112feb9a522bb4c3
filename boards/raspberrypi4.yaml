# yaml-language-server: $schema=../schemas/board.schema.json
# The Raspberry Pi 4 Model B. It has been built, and never run on the hardware.
# The addresses, interrupts and pins are those of Linux's bcm2711-rpi-4-b.dtb.
format: 1
name: raspberrypi4
isolation: stage2
tested: built
cores: 4

timer: {frequency: 54MHz, interrupt: 29}

memory:
  firmware: {base: 0x0, size: 512KiB}
  secure: {base: 0x80000, size: 65024KiB}
  # The rest of the first GiB, which every model has, less the GPU's 76MiB at its end.
  normal: {base: 0x4000000, size: 884MiB}
  # What the models with 2GB, 4GB and 8GB each add.
  extra:
    - {base: 0x40000000, size: 1GiB}
    - {base: 0x80000000, size: 1984MiB}
    - {base: 0x100000000, size: 4GiB}

gic:
  version: 2
  distributor: 0xff841000
  cpu_interface: 0xff842000
  doorbell: 223

devices:
  # The mini UART is Linux's console.
  uart1: {driver: bcm2835-aux-uart, base: 0xfe215040, size: 64, interrupt: 125, secure: false,
          linux_needs: true, pins: [14, 15], pin_function: a5}

  # The PL011s share a page and an interrupt. uart0 leads to the Bluetooth chip.
  uart0: &pl011 {driver: pl011, base: 0xfe201000, size: 512, interrupt: 153, secure: false,
                 clock: 48MHz, bit_rate: 115200, fifo: 32}
  uart2: {<<: *pl011, base: 0xfe201400, pins: [0, 1], pin_function: a4}
  uart3: {<<: *pl011, base: 0xfe201600, pins: [4, 5], pin_function: a4}
  uart4: {<<: *pl011, base: 0xfe201800, pins: [8, 9], pin_function: a4}
  uart5: {<<: *pl011, base: 0xfe201a00, pins: [12, 13], pin_function: a4}

  # Only pins 0 to 27 are on the header.
  gpio: {driver: bcm2711-gpio, base: 0xfe200000, size: 180, interrupt: 145, secure: false,
         reserved_pins: [28, 29, 30, 31]}

  # These share a page and an interrupt too.
  spi0: &spi {driver: bcm2835-spi, base: 0xfe204000, size: 512, interrupt: 150, secure: false,
              clock: 500MHz, bit_rate: 1000000, pins: [7, 8, 9, 10, 11], pin_function: a0,
              select_pins: [8, 7]}
  spi3: {<<: *spi, base: 0xfe204600, pins: [0, 1, 2, 3], pin_function: a3, select_pins: [0]}
  spi4: {<<: *spi, base: 0xfe204800, pins: [4, 5, 6, 7], pin_function: a3, select_pins: [4]}
  spi5: {<<: *spi, base: 0xfe204a00, pins: [12, 13, 14, 15], pin_function: a3, select_pins: [12]}
  spi6: {<<: *spi, base: 0xfe204c00, pins: [18, 19, 20, 21], pin_function: a3, select_pins: [18]}

  # These share an interrupt, and all but i2c1 a page.
  i2c0: &i2c {driver: bcm2835-i2c, base: 0xfe205000, size: 512, interrupt: 149, secure: false,
              clock: 500MHz, bit_rate: 100000, pins: [0, 1], pin_function: a0}
  i2c1: {<<: *i2c, base: 0xfe804000, size: 4KiB, pins: [2, 3]}
  i2c3: {<<: *i2c, base: 0xfe205600, pins: [4, 5], pin_function: a5}
  i2c4: {<<: *i2c, base: 0xfe205800, pins: [6, 7], pin_function: a5}
  i2c5: {<<: *i2c, base: 0xfe205a00, pins: [10, 11], pin_function: a5}
  i2c6: {<<: *i2c, base: 0xfe205c00, pins: [22, 23], pin_function: a5}
secure_console: uart3
watchdog: {driver: bcm2835-wdt, base: 0xfe100000}

# Linux has nothing that isn't listed. That includes the block at 0xff800000, which sets the
# rate of the counter.
controllers:
  gpu-firmware:
    about: the GPU's closed firmware, which boots the board and slows it when it is hot
    controls: [dma, clocks, pins, voltage, reset]
  mailbox:
    about: the way to command the GPU's firmware, which USB and the SD card's supply need
    controls: [dma, clocks, pins, voltage, reset]
    registers: [{base: 0xfe00b000, size: 4KiB}]
  dma:
    about: the DMA controller
    controls: [dma]
    registers: [{base: 0xfe007000, size: 4KiB}]
  sd-card:
    about: the SD card's controller
    controls: [dma, firmware]
    registers: [{base: 0xfe340000, size: 256}]
  wifi:
    about: the SDIO controller of the Wi-Fi chip
    controls: [dma]
    registers: [{base: 0xfe300000, size: 256}]
  ethernet:
    about: the Ethernet controller
    controls: [dma]
    registers: [{base: 0xfd580000, size: 64KiB}]
  pcie:
    about: the PCIe host, with the four USB-A ports
    controls: [dma]
    registers: [{base: 0xfd500000, size: 40KiB}, {base: 0x600000000, size: 1GiB}]
  usb-c:
    about: the two controllers of the USB-C port
    controls: [dma]
    registers: [{base: 0xfe980000, size: 64KiB}, {base: 0xfe9c0000, size: 1MiB}]
  camera:
    about: the camera receivers
    controls: [dma]
    registers: [{base: 0xfe800000, size: 12KiB}]
  display:
    about: the display pipeline
    controls: [dma]
    registers:
      - {base: 0xfe004000, size: 4KiB}
      - {base: 0xfe206000, size: 20KiB}
      - {base: 0xfe216000, size: 4KiB}
      - {base: 0xfe400000, size: 32KiB}
      - {base: 0xfe700000, size: 4KiB}
      - {base: 0xfec12000, size: 8KiB}
      - {base: 0xfef00000, size: 132KiB}
  v3d:
    about: the 3D engine
    controls: [dma]
    registers: [{base: 0xfec00000, size: 32KiB}]
  # Linux reads its console's rate from here.
  clocks:
    about: the clock manager, which feeds the cores and every device
    controls: [clocks]
    registers: [{base: 0xfe101000, size: 8KiB}]
    stays_readable: true
  pins:
    about: the GPIO block, which gives each pin its function, and can reach the boot EEPROM
    controls: [pins, firmware]
    registers: [{base: 0xfe200000, size: 4KiB}]
  watchdog:
    about: the power manager, with the watchdog
    controls: [voltage, reset]
    registers:
      - {base: 0xfe100000, size: 4KiB}
      - {base: 0xfe00a000, size: 4KiB}
      - {base: 0xfec11000, size: 4KiB}
  # No device tree has this one, which the GPU's firmware uses. It lies in i2c0's page.
  pmic:
    about: the I2C master of the power supply's chips
    controls: [voltage, reset]
    registers: [{base: 0xfe205e00, size: 512}]
  avs:
    about: the voltage and temperature monitor
    controls: [voltage]
    registers: [{base: 0xfd5d2000, size: 4KiB}]
  rng:
    about: the random number generator
    controls: []
    registers: [{base: 0xfe104000, size: 4KiB}]
  pwm:
    about: the PWM outputs
    controls: []
    registers: [{base: 0xfe20c000, size: 4KiB}]

firmware:
  platform: rpi4
  # The GPU's firmware leaves its seed in /chosen.
  options: {RINGMASTER_SEED_NODE: chosen}
  renews_seed: true
  sd_card:
    device_tree: broadcom/bcm2711-rpi-4-b.dtb
    files: [start4.elf, fixup4.dat]
    config:
      enable_uart: 1
      init_uart_clock: 48000000
      # Fixed rates. The second feeds SPI, I2C and the mini UART.
      arm_freq: 1500
      arm_freq_min: 1500
      core_freq: 500
      core_freq_min: 500
      # Its frame buffer would lie in the GPU's RAM, which Linux can't reach.
      gpu_mem: 76
      max_framebuffers: 0

linux:
  console: ttyS1,115200
  # Or Linux would stop the PL011s' clock, having no use for it.
  kernel_args: [clk_ignore_unused]
  device_tree: {base: 0x4000000, size: 1MiB}
  kernel_address: 0x4200000
  initramfs_address: 0x8000000
  minimum_share: 5%
  longest_gap: 2s

# QEMU's figures, rounded up. They allow 12 cycles for each instruction.
overheads_estimated: true
overheads:
  switch: 30us
  interrupt: 20us
  per_task: 1us
  kernel_call: 25us
  linux_call: 20us
  minimum_budget: 60us

yocto:
  machine: ringmaster-raspberrypi4
  disk_needs: [sd-card, mailbox]
  repos:
    meta-raspberrypi:
      url: https://github.com/agherzan/meta-raspberrypi
      branch: wrynose
      commit: f62c67921474370829d24a4fa01ef88543f3906b
