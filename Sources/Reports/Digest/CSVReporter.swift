import ATS
import Evidence
import Pipeline
import Text
import Wire

/// One row of CSV for each connection, as it is judged.
package final class CSVReporter: ConnectionReporter {
  private let csv: CSVWriter
  private var hasBegun: Bool = false

  private static let header: String =
    "id,file,frame,time,protocol,client_ip,client_port,server_ip,server_port,host,port,process,effective_process,"
    + "version,cipher,cipher_name,subject,issuer,not_after,outcome,verdict,failed,excepted,hidden,error_code,message"

  package init(output: Output) { csv = CSVWriter(output: output) }

  package func add(_ record: ConnectionRecord) {
    begin()
    let (seen, judgement) = (record.observation, record.judgement)
    let (negotiation, leaf) = (seen.negotiation.value, seen.chain.value?.sent.first)
    let readable = leaf?.isReadable == true ? leaf : nil
    let reasons = judgement.findings.filter { $0.status != .note }
    func rules(_ status: Finding.Status) -> CSVWriter.Cell {
      .text(judgement.ids(status).joined(separator: " "))
    }
    csv.write(row: [
      .number(seen.id), .text(record.file), .number(seen.opened.frame),
      .text(seen.opened.time.description), .text(seen.kind.rawValue),
      .text(seen.client.address.description), .number(Int(seen.client.port)),
      .text(seen.server.address.description), .number(Int(seen.server.port)),
      .text(seen.host.name), .number(Int(seen.port)), .text(seen.owner?.process?.name),
      .text(seen.owner?.effective?.name), .text(negotiation?.version.description),
      .text(negotiation?.cipher?.rawValue.codePoint), .text(negotiation?.cipher?.name),
      .text(readable?.subject), .text(readable?.issuer), .text(readable?.notAfter.description),
      .text(seen.outcome.rawValue), .text(record.verdict.rawValue), rules(.fail), rules(.excepted),
      rules(.hidden), .number(reasons.first { $0.status == .fail }?.errorCode),
      .text(reasons.map(\.message).joined(separator: " ")),
    ])
  }

  package func finish(_ closing: Closing) { begin() }

  private func begin() {
    if !hasBegun { csv.write(header: Self.header) }
    hasBegun = true
  }
}
