extension Option {
  static let join: Option = Option(
    name: "join",
    help: "Read the captures as one, in order of time, as for the files of tcpdump -C or -G.")
}
