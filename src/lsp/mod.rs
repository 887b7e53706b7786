//! The language server: the reader and the planner behind the Language Server Protocol.

mod actions;
mod buffers;
mod complete;
mod diagnose;
mod document;
mod inspect;
mod structure;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use gen_lsp_types::{
    self as lsp, Definition, ExecuteCommandParams, InitializeParams, LspNotificationMethod, LspRequestMethod,
    MessageType, ShowMessageParams, TextDocumentContentChangeEvent, TextDocumentIdentifier, TextDocumentItem,
    TextDocumentPositionParams, Uri,
};
use lsp_server::{Connection, ErrorCode, Notification, ProtocolError, Request, Response};
use serde_json::{Value, json};

use actions::{APPLY, ApplyArguments};
use buffers::UnsavedBuffers;
use document::{OpenDocument, Roots};
use watch::Watcher;

struct LanguageServer<'a> {
    connection: &'a Connection,
    roots: Roots,
    /// The open patches.
    documents: HashMap<Uri, Arc<OpenDocument>>,
    buffers: UnsavedBuffers,
    watcher: Watcher,
}

/// Serves one editor until it asks to stop or goes away. With `dir`, that is the root for every patch.
pub fn serve(connection: &Connection, dir: Option<PathBuf>) -> Result<(), ProtocolError> {
    let (id, parameters) = connection.initialize_start()?;
    let about = json!({ "name": "ap", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": capabilities(), "serverInfo": about }))?;
    let roots = Roots::new(dir, &serde_json::from_value::<InitializeParams>(parameters).unwrap_or_default());
    let sender = connection.sender.clone();
    let watcher = Watcher::start(move |diagnostics| {
        _ = sender
            .send(Notification::new(LspNotificationMethod::TextDocumentPublishDiagnostics.into(), diagnostics).into());
    });
    let mut server = LanguageServer {
        connection,
        roots,
        documents: HashMap::default(),
        buffers: UnsavedBuffers::default(),
        watcher,
    };
    for message in &connection.receiver {
        match message {
            lsp_server::Message::Request(request) if request.method == "shutdown" => {
                // An editor may stop reading at the response, and later diagnostics would then block the exit.
                drop(server);
                return connection.handle_shutdown(&request).map(drop);
            }
            lsp_server::Message::Request(request) => server.send(server.answer(request)),
            lsp_server::Message::Notification(notification) => _ = server.take(notification),
            lsp_server::Message::Response(_) => {}
        }
    }
    Ok(())
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "save": true, "change": lsp::TextDocumentSyncKind::Full },
        "hoverProvider": true,
        "definitionProvider": true,
        "documentSymbolProvider": true,
        "foldingRangeProvider": true,
        "documentFormattingProvider": true,
        "completionProvider": { "triggerCharacters": ["/"] },
        "codeActionProvider": true,
        "executeCommandProvider": { "commands": [APPLY] },
    })
}

/// Every other document is a file that a patch may be about.
fn is_patch(item: &TextDocumentItem) -> bool {
    item.language_id.to_string() == "ap" || item.uri.path().ends_with(".ap")
}

impl LanguageServer<'_> {
    /// An editor that has gone also ends the loop that reads from it.
    fn send(&self, message: impl Into<lsp_server::Message>) {
        _ = self.connection.sender.send(message.into());
    }

    fn take(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        match method.as_str().into() {
            LspNotificationMethod::TextDocumentDidOpen => {
                let item = serde_json::from_value::<lsp::DidOpenTextDocumentParams>(params)?.text_document;
                if is_patch(&item) {
                    self.set_patch(item.uri, item.version, item.text);
                } else {
                    self.set_buffer(&item.uri, Some(item.text));
                }
            }
            LspNotificationMethod::TextDocumentDidChange => {
                let mut change = serde_json::from_value::<lsp::DidChangeTextDocumentParams>(params)?;
                let Some(TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(whole)) =
                    change.content_changes.pop()
                else {
                    return Ok(());
                };
                let uri = change.text_document.text_document_identifier.uri;
                if self.documents.contains_key(&uri) {
                    self.set_patch(uri, change.text_document.version, whole.text);
                } else {
                    self.set_buffer(&uri, Some(whole.text));
                }
            }
            LspNotificationMethod::TextDocumentDidSave => {
                let uri = serde_json::from_value::<lsp::DidSaveTextDocumentParams>(params)?.text_document.uri;
                self.set_buffer(&uri, None);
            }
            LspNotificationMethod::TextDocumentDidClose => {
                let uri = serde_json::from_value::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri;
                match self.documents.remove(&uri) {
                    Some(_) => self.watcher.follow(uri, None),
                    None => self.set_buffer(&uri, None),
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn set_patch(&mut self, uri: Uri, version: i32, text: String) {
        let document = Arc::new(OpenDocument::new(uri.clone(), version, text, &self.roots, self.buffers.clone()));
        self.watcher.follow(uri.clone(), Some(document.clone()));
        self.documents.insert(uri, document);
    }

    /// Any patch may be about the file, so all are checked again.
    fn set_buffer(&mut self, uri: &Uri, text: Option<String>) {
        if self.buffers.update(uri, text) {
            for (uri, document) in std::mem::take(&mut self.documents) {
                self.set_patch(uri, document.version, document.text.clone());
            }
        }
    }

    fn answer(&self, request: Request) -> Response {
        let method = request.method.clone();
        match method.as_str().into() {
            LspRequestMethod::TextDocumentHover => respond::<lsp::HoverRequest>(request, |it| {
                self.at(&it.text_document_position_params).and_then(|(document, at)| inspect::hover(document, at))
            }),
            LspRequestMethod::TextDocumentDefinition => respond::<lsp::DefinitionRequest>(request, |it| {
                let (document, at) = self.at(&it.text_document_position_params)?;
                Some(Definition::LocationList(inspect::definition(document, at)?).into())
            }),
            LspRequestMethod::TextDocumentCompletion => respond::<lsp::CompletionRequest>(request, |it| {
                self.at(&it.text_document_position_params).map(|(document, at)| complete::items(document, at).into())
            }),
            LspRequestMethod::TextDocumentDocumentSymbol => respond::<lsp::DocumentSymbolRequest>(request, |it| {
                Some(structure::outline(self.open(&it.text_document)?).into())
            }),
            LspRequestMethod::TextDocumentFoldingRange => {
                respond::<lsp::FoldingRangeRequest>(request, |it| self.open(&it.text_document).map(structure::folds))
            }
            LspRequestMethod::TextDocumentFormatting => respond::<lsp::DocumentFormattingRequest>(request, |it| {
                self.open(&it.text_document).and_then(structure::format)
            }),
            LspRequestMethod::TextDocumentCodeAction => respond::<lsp::CodeActionRequest>(request, |it| {
                let document = self.open(&it.text_document)?;
                Some(actions::at(document, document.offset(it.range.start)))
            }),
            LspRequestMethod::WorkspaceExecuteCommand => respond::<lsp::ExecuteCommandRequest>(request, |it| {
                let (kind, message) = match self.execute(it) {
                    Ok(message) => (MessageType::Info, message),
                    Err(message) => (MessageType::Error, message),
                };
                // VS Code would show `[text](command:…)` from a patch as a link that runs the command.
                let message = message.replace("](", "] (");
                self.send(Notification::new(
                    LspNotificationMethod::WindowShowMessage.into(),
                    ShowMessageParams { kind, message },
                ));
                None
            }),
            _ => Response::new_err(request.id, ErrorCode::MethodNotFound as i32, format!("no method {method}")),
        }
    }

    fn execute(&self, command: ExecuteCommandParams) -> Result<String, String> {
        let choice = command
            .arguments
            .and_then(|mut arguments| arguments.pop())
            .filter(|_| command.command == APPLY)
            .unwrap_or_default();
        let choice: ApplyArguments =
            serde_json::from_value(choice).map_err(|error| format!("unknown command: {error}"))?;
        let document = self.documents.get(&choice.uri).filter(|document| document.version == choice.version);
        let document = document.ok_or("The patch has changed since this was offered. Nothing was written.")?;
        let outcome = actions::apply(document, &choice.edits);
        self.watcher.follow(choice.uri, Some(document.clone()));
        outcome
    }

    fn open(&self, identifier: &TextDocumentIdentifier) -> Option<&OpenDocument> {
        self.documents.get(&identifier.uri).map(Arc::as_ref)
    }

    fn at(&self, place: &TextDocumentPositionParams) -> Option<(&OpenDocument, usize)> {
        self.open(&place.text_document).map(|document| (document, document.offset(place.position)))
    }
}

fn respond<R: lsp::Request>(request: Request, answer: impl FnOnce(R::Params) -> R::Result) -> Response {
    match serde_json::from_value(request.params) {
        Ok(parameters) => Response::new_ok(request.id, answer(parameters)),
        Err(error) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string()),
    }
}
